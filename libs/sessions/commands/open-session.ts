import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import type { OpenedSession, Opening, Via } from '#libs/contracts';
import { openSession } from '#libs/engine';
import { Streams } from '#libs/eventing';
import { authorOf, derivedId, newId, originOf, sharedDeviceOf, type Caller } from '#libs/identity';
import { digestOf } from '#libs/platform/json';
import { sessionIdOfThread } from '../addresses';
import { AgentDirectory, type SessionChoices } from '../agents/directory';
import { sessionOf, sessions } from '../session';
import { ToolSets } from '../tools/tool-sets';

export interface SessionRequest extends SessionChoices {
  readonly title?: string;
  readonly shared?: boolean;
  readonly via?: Via;
}

type SessionSettings = Omit<Opening, 'sessionId' | 'requestDigest'>;

export class OpenSession extends Command<OpenedSession> {
  constructor(
    readonly caller: Caller,
    readonly request: SessionRequest,
    /** A repeat with any of these gets the first session. With a key, the requests must match. */
    readonly repeat: {
      readonly idempotencyKey?: string;
      readonly threadId?: string;
      readonly sessionId?: string;
    } = {},
  ) {
    super();
  }
}

@CommandHandler(OpenSession)
export class OpenSessionHandler implements ICommandHandler<OpenSession> {
  constructor(
    private readonly streams: Streams,
    private readonly agents: AgentDirectory,
    private readonly tools: ToolSets,
  ) {}

  async execute(command: OpenSession): Promise<OpenedSession> {
    const { caller, request, repeat } = command;
    const { credential } = caller;
    const requestDigest = repeat.idempotencyKey === undefined ? null : digestOf(request);
    const id = idFor(command);
    const opening = { sessionId: id, requestDigest, ...(await this.settingsFor(caller, request)) };
    const { state } = await this.streams.begin(
      sessions,
      id,
      authorOf(caller),
      (session, { revision }) => openSession(session, opening, revision),
    );

    // A repeat gets the agent and the tools of the first answer, so we read the stored session.
    const session = sessionOf(credential.principalId, state);
    const { agent, mode, onDeviceOffline, openingToolSetId } = session;
    return {
      id,
      title: opening.title,
      agent: agent.name,
      agentVersion: agent.version,
      mode,
      onDeviceOffline,
      tools: await this.tools.describe({ toolSetId: openingToolSetId, agent }),
    };
  }

  private async settingsFor(caller: Caller, request: SessionRequest): Promise<SessionSettings> {
    const terms = this.agents.termsFor(request);
    const sharedDeviceId = sharedDeviceOf(caller);
    const isShared = sharedDeviceId !== undefined || request.shared;
    const isForProgram = request.via !== undefined;
    // We do not await the terms first, so one check of the store reads the agent and the devices.
    const toolSetId = await this.tools.pin(
      caller,
      terms.then((it) => ({ isForProgram, isShared, ...it })),
    );
    const { agent, mode, onDeviceOffline } = await terms;
    return {
      principalId: caller.credential.principalId,
      agent,
      mode,
      title: request.title ?? null,
      onDeviceOffline,
      toolSetId,
      origin: { ...originOf(caller.credential), ...(request.via && { via: request.via }) },
      ...(isShared && { shared: true }),
      ...(sharedDeviceId && { sharedDeviceId }),
    };
  }
}

function idFor({ caller, repeat }: OpenSession): string {
  if (repeat.sessionId !== undefined) return repeat.sessionId;
  if (repeat.threadId !== undefined) return sessionIdOfThread(caller, repeat.threadId);
  if (repeat.idempotencyKey === undefined) return newId();
  return derivedId('session', caller.credential.id, repeat.idempotencyKey);
}
