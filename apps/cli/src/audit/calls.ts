import type { Client, Schemas } from '#libs/client';
import { lines, type Output } from '../output';
import { PROGRAM, oneLine, when } from '../terminal';
import { actorIdsOf, described } from './names';
import { narrowingOf, type NarrowingOptions } from './narrowing';

type Call = Schemas['FoundCall'];

interface CallOptions extends NarrowingOptions {
  readonly outcome?: string[];
  readonly approver?: string;
  readonly limit: number;
}

export async function findCalls(
  client: Client,
  words: string[],
  options: CallOptions,
): Promise<Output> {
  const { outcome, approver, limit } = options;
  const query = {
    ...(await narrowingOf(client, options)),
    query: words.length > 0 ? words.join(' ') : undefined,
    outcome: outcome?.join(),
    approverId: approver && (await actorIdsOf(client, approver)),
  };
  const found = await client.list('/v1/audit/calls', { query, limit: limit + 1 });
  const calls = found.slice(0, limit);
  const none =
    words.length > 1 ? 'No call matches. Each word must occur in it.' : 'No call matches.';
  return {
    json: calls,
    text:
      calls.length > 0
        ? `${calls.map(textOfCall).join('\n\n')}\n\nFor a call's whole story, run: ${PROGRAM} audit explain <call>`
        : none,
    warning:
      found.length > limit
        ? `These are the newest ${limit}. Raise --limit to see more.`
        : undefined,
  };
}

export function headlineOf({ tool, excerpt }: Call): string {
  return `${tool ?? '(no tool)'} ${excerpt ?? '(arguments erased)'}`.trimEnd();
}

export function textOfCall(call: Call): string {
  const { callId, proposedAt, outcome, device, askedBy, approval, place } = call;
  const fact = (text: string | null): string | null => text && `  ${oneLine(text)}`;
  return lines(
    oneLine(`${when(proposedAt)}  ${headlineOf(call)}`),
    fact(`${outcome ?? 'no outcome yet'}${device ? ` on ${described(device)}` : ''}`),
    fact(
      approval &&
        (approval.by && approval.status !== 'void'
          ? `${approval.status} by ${described(approval.by)}`
          : `approval ${approval.status}${approval.by ? `, given by ${described(approval.by)}` : ''}`),
    ),
    fact(askedBy && `asked by ${described(askedBy)}`),
    fact(`${place.kind === 'trail' ? 'offline, as reported in' : 'in'} ${described(place)}`),
    fact(callId),
  );
}
