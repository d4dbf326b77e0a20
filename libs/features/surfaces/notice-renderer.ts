import { Injectable } from '@nestjs/common';
import { textOf, type Proposal } from '#libs/contracts';
import { MemoryLookup, ScheduleLookup } from '#libs/features/ports';
import type { Grant } from '#libs/identity';
import { isJsonObject } from '#libs/platform/json';
import { Transcripts, addressOf } from '#libs/sessions';
import type { NoticeContent } from './events';
import { PrincipalActivity } from './ports';
import { oneLine } from './reply-texts';

const LISTED_SESSIONS = 10;
const RESULT_LENGTH = 500;

/** Renders notices, whose text is never stored. A chat that others read gets only a late result's outcome. */
@Injectable()
export class NoticeRenderer {
  constructor(
    private readonly transcripts: Transcripts,
    private readonly activity: PrincipalActivity,
    private readonly schedules: ScheduleLookup,
    private readonly memories: MemoryLookup,
  ) {}

  /** Returns undefined if the notice's subject has been deleted. */
  async render(
    content: NoticeContent,
    grant: Grant,
    isPrivate: boolean,
  ): Promise<string | undefined> {
    if ('scheduleId' in content) {
      const schedule = await this.schedules.find(content.scheduleId);
      if (!schedule) return undefined;
      const name = `The schedule "${oneLine(schedule.title)}"`;
      return content.kind === 'schedule_paused'
        ? `${name} is paused, because its creator was revoked or has signed out. Resume it in the console or on the command line.`
        : `${name} has skipped a run, because its previous run is still active or it is no longer allowed to run.`;
    }
    if (!isPrivate && content.kind === 'late_result') return this.lateResult(content, isPrivate);
    const { sessionId } = addressOf('run', content.runId);
    const [session] = await this.sessionLines([sessionId], grant);
    const words =
      content.kind === 'late_result'
        ? await this.lateResult(content, isPrivate)
        : 'A run was cancelled, because whoever began it was revoked or has signed out.';
    return session && words && `${words}\nConversation: ${session}`;
  }

  /** The arguments of `memory.forget` are only an id, so its approver is also told what that stands for. */
  async effectOfForgetting(
    { tool, arguments: args }: Proposal,
    grant: Grant,
  ): Promise<string | undefined> {
    const id = isJsonObject(args) ? args.id : undefined;
    if (tool !== 'memory.forget' || typeof id !== 'string') return undefined;
    if (!maySeeContent(grant)) return 'This chat may not read the memory.';
    const memory = await this.memories.find(grant.credential.principalId, id);
    if (!memory) return 'There is no such memory.';
    const erases = `This erases a ${memory.kind} for good: ${oneLine(memory.title ?? memory.text, 200)}`;
    if (memory.quotedBy.length === 0 || !grant.scopes.includes('knowledge.write')) return erases;
    const more = memory.quotedBy.length - LISTED_SESSIONS;
    return [
      erases,
      'These conversations wrote it or were given it. What was said in them stays until you delete them:',
      ...(await this.sessionLines(memory.quotedBy.slice(0, LISTED_SESSIONS), grant)),
      ...(more > 0 ? [`The console lists ${more} more.`] : []),
    ].join('\n');
  }

  /** Only the private chat that asked for the call gets its output. */
  private async lateResult(
    { runId, eventId, askedIn }: Extract<NoticeContent, { kind: 'late_result' }>,
    isPrivate: boolean,
  ): Promise<string | undefined> {
    const address = addressOf('run', runId);
    const tools = new Map<string, string>();
    const events = this.transcripts.read(address.sessionId, address.revision);
    for await (const { id, type, data } of events) {
      if (type === 'tool.proposed') tools.set(data.callId, data.tool);
      if (id !== eventId || type !== 'tool.answered_late') continue;
      const tool = tools.get(data.callId) ?? 'a tool';
      const result = data.error ?? (askedIn ? textOf(data.output) : '');
      const detail = isPrivate && result !== '' ? ` ${oneLine(result, RESULT_LENGTH)}` : '';
      return `A device has answered after its call to ${tool} had ended. The outcome is "${data.outcome}".${detail}`;
    }
    return undefined;
  }

  private async sessionLines(ids: readonly string[], grant: Grant): Promise<string[]> {
    return (await this.activity.sessionsAmong(ids)).map(({ id, title }) =>
      title && maySeeContent(grant) ? `${oneLine(title)} (${id})` : id,
    );
  }
}

function maySeeContent({ scopes, sharedSince }: Grant): boolean {
  return scopes.includes('session.read') && sharedSince === undefined;
}
