// Picks out of a run's events what its chat is told.
import { Attachment, type SessionEvent } from '#libs/contracts';
import type { Recorded } from '#libs/eventing';

/** The results of these tools are files for the person. */
const GIVING_TOOLS = ['artifact.create', 'artifact.send'];

/** A shorter wait for a rate limit looks no different from a slow answer. */
const NOTABLE_DELAY_MS = 10_000;

type Events = readonly Recorded<SessionEvent>[];

export interface Utterance {
  readonly id: string;
  readonly content: string;
  /** The core wrote a warning, and the agent all else. */
  readonly isWarning?: boolean;
  readonly stopped?: boolean;
  readonly files: readonly Attachment[];
}

/** A file goes once, with the agent's next message, or by itself if the run ends without one. */
export function utterancesIn(events: Events, from: number, isFinished: boolean): Utterance[] {
  const utterances: Utterance[] = [];
  const giving = new Set<string>();
  const given = new Set<string>();
  let files: Attachment[] = [];
  for (const { type, data, revision } of events) {
    if (type === 'tool.proposed' && GIVING_TOOLS.includes(data.tool)) giving.add(data.callId);
    if (revision < from) continue;
    if (type === 'tool.settled' && giving.has(data.callId)) {
      const file = Attachment.safeParse(data.output).data;
      if (file && !given.has(file.id)) files.push(file);
      if (file) given.add(file.id);
    }
    if (type !== 'message.added' || data.role !== 'assistant') continue;
    const { messageId: id, content, stopped, warning } = data;
    utterances.push({ id, content, stopped, isWarning: warning !== undefined, files });
    files = [];
  }
  return isFinished && files.length > 0
    ? [...utterances, { id: 'files', content: '', files }]
    : utterances;
}

/** Returns the seconds that are left of a long wait for a rate limit, which may consist of short ones. */
export function delayLeftIn(events: Events, now: Date): number | undefined {
  const lastStep = events.findLastIndex(
    ({ type, data }) =>
      type === 'tool.proposed' || (type === 'message.added' && data.role === 'assistant'),
  );
  const delays = events
    .slice(lastStep + 1)
    .flatMap(({ type, data, at }) => (type === 'run.delayed' ? { at, until: data.until } : []));
  const until = Date.parse(delays.at(-1)?.until ?? '');
  const isNotable = until - Date.parse(delays[0]?.at ?? '') >= NOTABLE_DELAY_MS;
  return isNotable && until > now.getTime() ? Math.ceil((until - now.getTime()) / 1000) : undefined;
}
