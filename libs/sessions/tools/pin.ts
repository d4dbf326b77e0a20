import {
  Command,
  CommandHandler,
  Query,
  QueryHandler,
  type ICommandHandler,
  type IQueryHandler,
} from '@nestjs/cqrs';
import type { Pin } from '#libs/contracts';
import { assertMayRefresh, isShared, refreshTools } from '#libs/engine';
import { Streams } from '#libs/eventing';
import { authorOf, originOf, type Caller, type Grant } from '#libs/identity';
import { Limits } from '#libs/settings';
import { loadSession, sessionOf, sessions } from '../session';
import { ToolSets } from './tool-sets';

/** Returns a session's tools, and the attached devices that it does not see yet. */
export class GetPin extends Query<Pin> {
  constructor(
    readonly viewer: Grant,
    readonly sessionId: string,
  ) {
    super();
  }
}

@QueryHandler(GetPin)
export class GetPinHandler implements IQueryHandler<GetPin> {
  constructor(
    private readonly streams: Streams,
    private readonly tools: ToolSets,
  ) {}

  async execute({ viewer, sessionId }: GetPin): Promise<Pin> {
    const session = await loadSession(this.streams, viewer.credential.principalId, sessionId);
    return this.tools.compare(session, viewer);
  }
}

/** Pins the tools that a session opened by the caller would get now. */
export class RefreshTools extends Command<Pin> {
  constructor(
    readonly caller: Caller,
    readonly sessionId: string,
  ) {
    super();
  }
}

@CommandHandler(RefreshTools)
export class RefreshToolsHandler implements ICommandHandler<RefreshTools> {
  constructor(
    private readonly streams: Streams,
    private readonly tools: ToolSets,
    private readonly limits: Limits,
  ) {}

  async execute({ caller, sessionId }: RefreshTools): Promise<Pin> {
    const { principalId } = caller.credential;
    const perMinute = this.limits.toolRefreshesPerMinute;
    const session = await loadSession(this.streams, principalId, sessionId);
    // Pinning stores the tool set, so we refuse the request before that if we can.
    assertMayRefresh(session, { perMinute, now: new Date() });

    const toolSetId = await this.tools.pin(caller, {
      ...session,
      isForProgram: session.opener !== undefined,
      isShared: isShared(session),
    });
    const refresh = { toolSetId, origin: originOf(caller.credential) };
    await this.streams.decide(sessions, session.id, authorOf(caller), (current, { now }) =>
      refreshTools(sessionOf(principalId, current), refresh, { perMinute, now }),
    );
    return this.tools.compare({ ...session, toolSetId }, caller);
  }
}
