import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import {
  Invalid,
  NotFound,
  stricterMode,
  type Mode,
  type Opening,
  type Taint,
} from '#libs/contracts';
import {
  Inheritor,
  Policy,
  assertMayChooseMode,
  assertWhole,
  inherit,
  isShared,
  openFork,
  type Copy,
  type Session,
} from '#libs/engine';
import { Streams } from '#libs/eventing';
import { authorOf, derivedId, newId, originOf, type Caller } from '#libs/identity';
import { digestOf } from '#libs/platform/json';
import { AgentDirectory } from '../agents/directory';
import { ArtifactCopies, MemoryQuotes } from '../ports';
import { loadSession, sessionOf, sessions } from '../session';
import { ToolSets } from '../tools/tool-sets';

interface ForkRequest {
  readonly revision?: number;
  readonly mode?: Mode;
  readonly attachments?: readonly string[];
}

interface Forked {
  readonly forkId: string;
  readonly attachments: string[];
}

interface Estate {
  readonly inheritor: Inheritor;
  readonly title: string | null;
  readonly taint: Taint | undefined;
}

/**
 * Opens a session with a copy of another's transcript. A long transcript takes
 * several appends, and a repeat with the same key finishes a fork that was interrupted.
 */
export class ForkSession extends Command<Forked> {
  constructor(
    readonly caller: Caller,
    readonly sessionId: string,
    readonly request: ForkRequest,
    readonly idempotencyKey: string | undefined,
  ) {
    super();
  }
}

@CommandHandler(ForkSession)
export class ForkSessionHandler implements ICommandHandler<ForkSession> {
  constructor(
    private readonly streams: Streams,
    private readonly agents: AgentDirectory,
    private readonly tools: ToolSets,
    private readonly quotes: MemoryQuotes,
    private readonly artifacts: ArtifactCopies,
    private readonly policy: Policy,
  ) {}

  async execute(command: ForkSession): Promise<Forked> {
    const { caller, sessionId, request, idempotencyKey: key } = command;
    const { principalId, id: callerId } = caller.credential;
    const author = authorOf(caller);
    const parent = await loadSession(this.streams, principalId, sessionId);
    assertWhole(parent);
    // Clients show a fork in its parent's place, so a more lenient fork loosens the conversation.
    if (request.mode)
      assertMayChooseMode(parent, request.mode, { scopes: caller.scopes, policy: this.policy });
    const id = key === undefined ? newId() : derivedId('fork', callerId, key);
    // A repeat copies as far as the first request did, even if the parent has gone on since.
    const { state: begun } = await this.streams.load(sessions, id);
    const { inheritor, title, taint } = await this.estateOf(
      parent,
      begun?.fork?.sessionId === parent.id ? begun.fork.revision : request.revision,
    );
    const { copies, revision, memoryIds } = inheritor;
    const opening: Opening = {
      sessionId: id,
      title,
      requestDigest: key === undefined ? null : digestOf([parent.id, request]),
      fork: {
        sessionId,
        revision,
        familyId: parent.fork?.familyId ?? sessionId,
        copies: copies.length,
        ...(memoryIds.length > 0 && { memoryIds }),
      },
      ...(await this.settingsFor(command, parent)),
    };
    let { state } = await this.streams.begin(sessions, id, author, (fork, moment) =>
      openFork(fork, { opening, taint }, moment.revision),
    );

    // An artifact's id may stand anywhere in a text or an output, so it is replaced in the JSON.
    const { attachments = [] } = request;
    const texts = copies.map((copy) => JSON.stringify(copy));
    const files = await this.artifacts.copy(
      author,
      { from: sessionId, to: id },
      (file) => attachments.includes(file) || texts.some((text) => text.includes(file)),
    );
    const own = texts.map((text) => {
      for (const [original, copy] of files) text = text.replaceAll(original, copy);
      return JSON.parse(text) as Copy;
    });
    while (state?.fork?.copies)
      ({ state } = await this.streams.decide(sessions, id, author, (fork, moment) =>
        inherit(sessionOf(principalId, fork), own, moment.revision),
      ));
    return { forkId: id, attachments: attachments.map((file) => files.get(file) ?? file) };
  }

  /** The events are read as they are stored, so that no memory's text is filled in. */
  private async estateOf({ id }: Session, upTo = Infinity): Promise<Estate> {
    const inheritor = new Inheritor();
    let [title, taint, last]: [Estate['title'], Estate['taint'], number] = [null, undefined, -1];
    for await (const event of this.streams.read(sessions, id)) {
      const { type, data, revision } = event;
      if (type === 'session.deleted') throw new NotFound('session');
      if (type === 'session.opened' && data.parentRunId)
        throw new Invalid("A child run's session cannot be forked. Fork its parent's.");
      if (type === 'session.opened' || type === 'session.changed') title = data.title ?? title;
      if (type === 'session.tainted') taint = data;
      if (revision <= upTo) inheritor.add(event, this.quotes.mayBeIn(event));
      last = revision;
    }
    if (upTo !== Infinity && upTo > last)
      throw new Invalid(`The session's last revision is ${last}.`);
    return { inheritor, title, taint };
  }

  /** A fork gets the agent and the tools that a new session would, and is as exposed as its parent. */
  private async settingsFor(
    { caller, request }: ForkSession,
    parent: Session,
  ): Promise<Omit<Opening, 'sessionId' | 'title' | 'requestDigest'>> {
    const { principalId, onDeviceOffline, sharedDeviceId } = parent;
    const agent = parent.agent.name;
    const { mode: usual = 'ask' } = await this.agents.profileOf(await this.agents.latest(agent));
    const mode = request.mode ?? stricterMode(usual, parent.nextMode ?? parent.mode);
    const terms = await this.agents.termsFor({ agent, mode, onDeviceOffline });
    const shared = isShared(parent);
    return {
      principalId,
      ...terms,
      toolSetId: await this.tools.pin(caller, { isForProgram: false, isShared: shared, ...terms }),
      origin: originOf(caller.credential),
      ...(shared && { shared }),
      ...(sharedDeviceId && { sharedDeviceId }),
    };
  }
}
