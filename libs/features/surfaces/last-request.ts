import { taints, type RunMessage, type SessionEvent, type Trust } from '#libs/contracts';
import type { Recorded } from '#libs/eventing';

export interface Said extends RunMessage {
  readonly revision: number;
  /** A chat's message has its key here. */
  readonly correlationId: string | null;
}

/** Returns the message that began the last run among the events, and those that joined it. */
export async function lastRequestIn(
  events: AsyncIterable<Recorded<SessionEvent>> | Iterable<Recorded<SessionEvent>>,
): Promise<Said[]> {
  let request: Said[] = [];
  for await (const { type, data, revision, correlationId } of events) {
    if (type !== 'message.added' || data.runId === null || data.role !== 'user') continue;
    if (request[0]?.runId !== data.runId) request = [];
    request.push({ ...data, revision, correlationId });
  }
  return request;
}

/** The messages are sent again as one, which is trusted no more than any of them. */
export function asOneMessage(messages: readonly Pick<Said, 'content' | 'trust'>[]): {
  content: string;
  trust: Trust;
} {
  const trusts = messages.map(({ trust }) => trust);
  return {
    content: messages.flatMap(({ content }) => content || []).join('\n\n'),
    trust: trusts.find(taints) ?? trusts.find((it) => it !== 'USER') ?? 'USER',
  };
}
