import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import { Forbidden, Streams } from '#libs/eventing';
import { authorOf, derivedId, newId, originOf, type Caller } from '#libs/identity';
import { digestOf } from '#libs/json';
import { Policy } from '#libs/policy';
import type { Mode, OfflineChoice, OpenedSession } from '#libs/protocol';
import { openSession } from '../decisions';
import { AgentVersions, ToolPinning } from '../ports';
import { sessionOf, sessions } from '../session';

export interface SessionRequest {
  readonly agent?: string;
  readonly mode?: Mode;
  readonly title?: string;
  readonly onDeviceOffline?: OfflineChoice;
}

export class OpenSession extends Command<OpenedSession> {
  constructor(
    readonly caller: Caller,
    readonly request: SessionRequest,
    readonly idempotencyKey: string | undefined,
  ) {
    super();
  }
}

@CommandHandler(OpenSession)
export class OpenSessionHandler implements ICommandHandler<OpenSession> {
  constructor(
    private readonly streams: Streams,
    private readonly agents: AgentVersions,
    private readonly tools: ToolPinning,
    private readonly policy: Policy,
  ) {}

  async execute({ caller, request, idempotencyKey }: OpenSession): Promise<OpenedSession> {
    const { credential } = caller;
    const { mode = 'ask', title = null, onDeviceOffline = 'fail' } = request;
    const { modes } = this.policy.definition;
    if (!modes.includes(mode))
      throw new Forbidden(`The policy forbids the mode ${mode}. Use ${modes.join(' or ')}.`);
    const isKeyed = idempotencyKey !== undefined;
    const id = isKeyed ? derivedId('session', credential.id, idempotencyKey) : newId();
    const [agent, toolSetId] = await Promise.all([
      this.agents.latest(request.agent ?? 'default'),
      this.tools.pin(caller, onDeviceOffline),
    ]);

    const { state } = await this.streams.begin(sessions, id, authorOf(caller), (session) =>
      openSession(session, {
        sessionId: id,
        principalId: credential.principalId,
        agent,
        mode,
        title,
        onDeviceOffline,
        toolSetId,
        requestDigest: isKeyed ? digestOf(request) : null,
        origin: originOf(credential),
      }),
    );

    // From the session, not from above: a repeat gets the agent and tools of the first answer.
    const session = sessionOf(credential.principalId, state);
    return {
      id,
      title,
      agent: session.agent.name,
      agentVersion: session.agent.version,
      mode: session.mode,
      onDeviceOffline: session.onDeviceOffline,
      tools: await this.tools.describe(session.openingToolSetId),
    };
  }
}
