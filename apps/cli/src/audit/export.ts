import { createReadStream, createWriteStream } from 'node:fs';
import { mkdtemp, realpath, rename, rm, stat } from 'node:fs/promises';
import path from 'node:path';
import { PassThrough } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { LogExport, type Client } from '#libs/client';
import { Verifier, type ExportHeader, type Report } from '#libs/contracts/seals';
import { messageOf } from '#libs/platform/logging';
import { deviceIdInLog } from '../devices';
import type { Output } from '../output';
import { PhaseBars } from '../progress';
import { interruption } from '../signals';
import { describeContents, describeProblems } from './reports';

const ATTEMPTS = 3;

type Selection = ExportHeader['selection'];
type Filters = Partial<Record<'session' | 'device' | 'principal', string[]>>;

export async function exportTo(client: Client, file: string, filters: Filters): Promise<Output> {
  const selection = await selectionOf(client, filters);
  // An export needs at least one seal, or no key could verify it.
  if (!(await client.request('get', '/v1/audit/seals')).last)
    await client.request('post', '/v1/audit/seals');
  const report = await exportLog(client, file, selection);
  if (report.problemCount === 0)
    return { json: report, text: `Wrote ${file}.\n${describeContents(report, selection)}` };
  const text = `Wrote ${file}, but the log itself is damaged:\n${describeProblems(report)}`;
  return { json: report, text, exitCode: 1 };
}

async function selectionOf(client: Client, filters: Filters): Promise<Selection> {
  const { session = [], device = [], principal = [] } = filters;
  const deviceIds = await Promise.all(device.map((it) => deviceIdInLog(client, it)));
  const streams = [
    ...session.map((id) => `session-${id}`),
    ...deviceIds.map((id) => `device-${id}`),
  ];
  if (streams.length + principal.length === 0) return null;
  const query = { streams: streams.join() || undefined, streamsOf: principal.join() || undefined };
  return client.request('get', '/v1/audit/selection', { query });
}

/**
 * Writes the file whole or not at all, and checks it on the way. A session that is erased while it
 * is being read leaves a gap, so a reading with problems is tried again. If they stay, they are the
 * log's own, and the file is kept as the evidence.
 */
async function exportLog(client: Client, name: string, selection: Selection): Promise<Report> {
  const { signal } = interruption();
  // The finished file is renamed into place, which would replace a link, a pipe or a device.
  if ((await stat(name).catch(() => undefined))?.isFile() === false)
    throw new Error(`${name} is not a regular file.`);
  const file = await realpath(name).catch(() => name);
  const folder = await mkdtemp(`${file}.partial-`).catch((error: unknown) => {
    const [reason = ''] = messageOf(error).split(',');
    throw new Error(`Cannot write into ${path.dirname(path.resolve(file))}: ${reason}`);
  });
  const [body, whole] = [path.join(folder, 'body'), path.join(folder, 'whole')];
  try {
    for (let attempt = 1; ; attempt += 1) {
      const { header, report } = await download(client, body, selection, signal);
      if (report.problemCount > 0 && attempt < ATTEMPTS) continue;
      const lines = async function* (): AsyncIterable<Buffer | string> {
        yield header;
        yield* createReadStream(body);
      };
      const packing = name.endsWith('.gz') ? createGzip() : new PassThrough();
      const target = createWriteStream(whole, { mode: 0o600, flush: true });
      await pipeline(lines, packing, target, { signal });
      await rename(whole, file);
      return report;
    }
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

async function download(
  client: Client,
  body: string,
  selection: Selection,
  signal: AbortSignal,
): Promise<{ header: string; report: Report }> {
  const reading = new LogExport(client, selection);
  const verifier = new Verifier(selection);
  const bars = new PhaseBars();
  const lines = reading.body(signal, (event) => {
    verifier.take(event);
    if (reading.events % 1000 === 0) bars.show('exporting', reading.events);
  });
  await pipeline(lines, createWriteStream(body, { mode: 0o600 }), { signal }).finally(bars.stop);
  return { header: reading.header, report: verifier.finish() };
}
