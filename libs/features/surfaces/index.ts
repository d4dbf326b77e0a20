import { Module } from '@nestjs/common';
import { handlersIn } from '#libs/eventing';
import { IdentityModule } from '#libs/identity';
import { SessionsModule } from '#libs/sessions';
import { ApprovalRenderer } from './approval-renderer';
import { Bindings } from './bindings';
import { DirectChats } from './direct-chats';
import * as handlers from './handlers';
import { Ingress } from './ingress';
import { IntentExecutor } from './intent-executor';
import { MessageIntake } from './message-intake';
import { MessageInterpreter } from './message-interpreter';
import { NoticeForwarder } from './notice-forwarder';
import { NoticeRenderer } from './notice-renderer';
import { ReplyRenderer } from './reply-renderer';
import { ReplyWatcher } from './reply-watcher';
import { Resender } from './resender';
import { RunControls } from './run-controls';
import { RunRenderer } from './run-renderer';
import { SenderAdmission } from './sender-admission';
import { SessionBrowser } from './session-browser';
import { SessionChanger } from './session-changer';
import { Submitter } from './submitter';
import { SurfaceRunner } from './surface-runner';

export { chats } from './chat';
export type { Destination } from './events';
export * from './handlers';
export { pairingCodes } from './pairing-code';
export * from './ports';
export { NoticeForwarder, SurfaceRunner };

@Module({
  imports: [IdentityModule, SessionsModule],
  providers: [
    ApprovalRenderer,
    Bindings,
    DirectChats,
    Ingress,
    IntentExecutor,
    MessageIntake,
    MessageInterpreter,
    NoticeForwarder,
    NoticeRenderer,
    ReplyRenderer,
    ReplyWatcher,
    Resender,
    RunControls,
    RunRenderer,
    SenderAdmission,
    SessionBrowser,
    SessionChanger,
    Submitter,
    SurfaceRunner,
    ...handlersIn(handlers),
  ],
  exports: [NoticeForwarder],
})
export class SurfacesModule {}
