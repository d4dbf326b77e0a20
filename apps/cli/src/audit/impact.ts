import { IMPACT_HEADINGS, type Client, type Schemas } from '#libs/client';
import { deviceIdInLog } from '../devices';
import { lines, type Output } from '../output';
import { counted, oneLine, when } from '../terminal';
import { headlineOf, textOfCall } from './calls';
import { instantIn } from './instants';
import { described } from './names';

type Entry = Schemas['ImpactEntry'];

export async function impact(
  client: Client,
  options: { readonly device: string; readonly since?: string },
): Promise<Output> {
  const id = await deviceIdInLog(client, options.device);
  const query = { since: await instantIn(options.since, 'start') };
  const [{ name, status }, entries, newestFirst] = await Promise.all([
    client.request('get', '/v1/audit/devices/{id}', { id }),
    client.list('/v1/audit/devices/{id}/impact', { id, query }),
    client.list('/v1/audit/devices/{id}/impact/calls', { id, query }),
  ]);
  const calls = newestFirst.toReversed();
  const device = described({ kind: 'device', id, name });
  const valid = entries.filter(({ stillValid }) => stillValid).length;
  const introduction = lines(
    oneLine(`The ${device} ${status === 'revoked' ? 'is revoked' : 'is NOT revoked'}.`),
    valid > 0 && `It let in ${counted(valid, 'credential')} that can still be used.`,
    `This is what it did${query.since ? ` since ${when(query.since)}` : ''}, and what came of that. The log does not record what it read.`,
  );
  const sections = Object.entries(IMPACT_HEADINGS).map(([kind, heading]) =>
    sectionOf(
      heading,
      entries.filter((entry) => entry.kind === kind).map((entry) => textOfEntry(entry, id)),
    ),
  );
  const followed = sectionOf('Calls that it had a hand in', calls.map(textOfCall));
  return {
    json: { device: { id, name, status }, since: query.since ?? null, entries, calls },
    text: [introduction, ...sections, followed].join('\n\n'),
  };
}

function sectionOf(heading: string, items: readonly string[]): string {
  if (items.length === 0) return `${heading}: none`;
  return [`${heading} (${items.length})`, ...items].join('\n').replaceAll('\n', '\n  ');
}

function textOfEntry(entry: Entry, deviceId: string): string {
  const { at, type, subject, stillValid, detail, call, by } = entry;
  // The title of a memory, a schedule or a session is often its text, which is then printed once.
  const subjectText = subject && described(subject);
  const parts = [
    when(at),
    type,
    subjectText,
    stillValid && 'STILL VALID',
    detail !== null && !subjectText?.includes(JSON.stringify(detail)) && JSON.stringify(detail),
    call && headlineOf(call),
    by.id !== deviceId && `by ${described(by)}`,
  ];
  return oneLine(parts.filter(Boolean).join('  '));
}
