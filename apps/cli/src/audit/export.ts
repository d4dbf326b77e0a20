import type { Client } from '#libs/client';
import { ArtifactList, type ExportHeader } from '#libs/contracts/seals';
import { deviceIdInLog } from '../devices';
import type { Output } from '../output';
import { writeExport } from './export-writer';
import { describeContents, describeIncomplete, describeProblems, summaryOf } from './reports';

/** A selection travels in a URL, and servers take about 16 kB of that. */
const MAX_SESSION_ARTIFACTS = 400;

interface ExportOptions extends Partial<Record<'session' | 'device' | 'principal', string[]>> {
  readonly withArtifacts?: boolean;
}

export async function exportTo(
  client: Client,
  name: string,
  options: ExportOptions,
): Promise<Output> {
  const { withArtifacts = false } = options;
  const selection = await selectionOf(client, options);
  // An export needs at least one seal, or no key could verify it.
  if (!(await client.request('get', '/v1/audit/seals')).last)
    await client.request('post', '/v1/audit/seals');
  const written = await writeExport(client, name, { selection, withArtifacts });
  const json = summaryOf(written);
  if (json.problemCount === 0)
    return { json, text: `Wrote ${name}.\n${describeContents(written, selection)}` };
  const text = withArtifacts
    ? describeIncomplete(name, written)
    : `Wrote ${name}, but the log itself is damaged:\n${describeProblems(json)}`;
  return { json, text, exitCode: 1 };
}

async function selectionOf(
  client: Client,
  { session = [], device = [], principal = [], withArtifacts }: ExportOptions,
): Promise<ExportHeader['selection']> {
  const deviceIds = await Promise.all(device.map((it) => deviceIdInLog(client, it)));
  const artifactIds = withArtifacts && session.length > 0 ? await artifactsOf(client, session) : [];
  const streams = [
    ...session.map((id) => `session-${id}`),
    ...deviceIds.map((id) => `device-${id}`),
    ...artifactIds.map((id) => `artifact-${id}`),
  ];
  if (streams.length + principal.length === 0) return null;
  const query = { streams: streams.join() || undefined, streamsOf: principal.join() || undefined };
  return client.request('get', '/v1/audit/selection', { query });
}

/** Each artifact has a stream of its own, so a session's own and attached files are selected beside it. */
async function artifactsOf(client: Client, sessionIds: readonly string[]): Promise<string[]> {
  const attached = new Set<string>();
  const streams = sessionIds.map((id) => `session-${id}`).join();
  for await (const { type, data } of client.readLog({ streams, type: 'message.added' }))
    if (type === 'message.added') for (const { id } of data.attachments ?? []) attached.add(id);
  const list = new ArtifactList();
  for await (const event of client.readLog({ type: 'artifact.stored' })) {
    if (event.type !== 'artifact.stored') continue;
    const { artifactId, sessionId } = event.data;
    if (attached.has(artifactId) || sessionIds.includes(sessionId ?? '')) list.note(event);
  }
  const ids = list.sound().map(({ id }) => id);
  if (ids.length <= MAX_SESSION_ARTIFACTS) return ids;
  throw new Error(
    `These sessions have ${ids.length} artifacts, and --session takes at most ${MAX_SESSION_ARTIFACTS}. Export fewer sessions, or use --principal.`,
  );
}
