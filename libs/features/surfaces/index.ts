import { Module } from '@nestjs/common';
import { handlersIn } from '#libs/eventing';
import { IdentityModule } from '#libs/identity';
import { SessionsModule } from '#libs/sessions';
import { Bindings } from './bindings';
import { DirectChats } from './direct-chats';
import * as handlers from './handlers';
import { Ingress } from './ingress';
import { IntentExecutor } from './intent-executor';
import { MessageInterpreter } from './message-interpreter';
import { NoticeForwarder } from './notice-forwarder';
import { NoticeRenderer } from './notice-renderer';
import { ReplyRenderer } from './reply-renderer';
import { ReplyWatcher } from './reply-watcher';
import { SenderAdmission } from './sender-admission';
import { SurfaceRunner } from './surface-runner';

export { chats } from './chat';
export * from './handlers';
export { pairingCodes } from './pairing-code';
export * from './ports';
export { NoticeForwarder, SurfaceRunner };

@Module({
  imports: [IdentityModule, SessionsModule],
  providers: [
    Bindings,
    DirectChats,
    Ingress,
    IntentExecutor,
    MessageInterpreter,
    NoticeForwarder,
    NoticeRenderer,
    ReplyRenderer,
    ReplyWatcher,
    SenderAdmission,
    SurfaceRunner,
    ...handlersIn(handlers),
  ],
  exports: [NoticeForwarder],
})
export class SurfacesModule {}
