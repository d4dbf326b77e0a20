import { Command, CommandBus, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import { Forbidden, type Proposal, type RunAccepted, type Trust, type Via } from '#libs/contracts';
import { callLine, toolPrefixOf } from '#libs/engine';
import { Streams } from '#libs/eventing';
import { Issuers, derivedId, type Caller } from '#libs/identity';
import { OpenSession, SubmitMessage } from '#libs/sessions';
import { termsOf } from '../decisions';
import { loadOwnDevice } from '../own-device';

export interface WaitingCall extends Proposal {
  /** The device's own id for the call. A repeated request gets the first answer. */
  readonly callId: string;
  readonly trust?: Trust;
  readonly via?: Via;
}

/** Turns a call that waited on its device into an ordinary run. The core judges it again, and ignores the trail. */
export class HandOverCall extends Command<RunAccepted> {
  constructor(
    readonly caller: Caller,
    readonly call: WaitingCall,
  ) {
    super();
  }
}

@CommandHandler(HandOverCall)
export class HandOverCallHandler implements ICommandHandler<HandOverCall> {
  constructor(
    private readonly streams: Streams,
    private readonly issuers: Issuers,
    private readonly commands: CommandBus,
  ) {}

  async execute({ caller, call }: HandOverCall): Promise<RunAccepted> {
    const device = await loadOwnDevice(this.streams, caller);
    termsOf(await this.issuers.withoutRevoked(device));
    if (!call.tool.startsWith(toolPrefixOf(device)))
      throw new Forbidden('A device can hand over only calls of its own tools.');

    const { callId, trust, via = { name: 'offline queue', id: 'edge' } } = call;
    const sessionId = derivedId('hand-over', device.id, callId);
    const terms = { agent: 'direct', mode: 'ask', onDeviceOffline: 'wait', via } as const;
    await this.commands.execute(new OpenSession(caller, terms, { sessionId }));
    return this.commands.execute(
      new SubmitMessage(caller, sessionId, { content: callLine(call), trust }, callId),
    );
  }
}
