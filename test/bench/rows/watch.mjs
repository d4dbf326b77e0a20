// Times `projections try --watch` from a save to the changed rows, on exports of two sizes.
import { equal } from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { median, millisecondsOf, range } from '../measure.mjs';
import { BIN } from '../rig.mjs';
import { interleaved, record } from '../traffic.mjs';

const SIZES = [100_000, 1_000_000];
const SAVES = 5;

const guide = readFileSync(new URL('../../../docs/guides/projections.md', import.meta.url), 'utf8');
/** This is the guide's projection. Each save changes the outcome in every row. */
const [, PROJECTION] = /^```ts\n(.*?)^```/ms.exec(guide);
const saved = (n) => PROJECTION.replace('data.outcome', `data.outcome + ${n}`);

/** Returns the number of calls in the export, which is the number of rows. */
function writeExport(file, draftsFor, size) {
  const pageLength = interleaved(draftsFor, 1).next().value.length;
  const events = Math.ceil(size / pageLength) * pageLength;
  const exportedAt = new Date().toISOString();
  const header = { format: 'throughline-export', version: 1, exportedAt, events };
  writeFileSync(file, `${JSON.stringify({ ...header, selection: null, last: null })}\n`);
  let [position, calls] = [0, 0];
  for (const page of interleaved(draftsFor, size)) {
    const placed = page.map((it) => ({ ...it, position: String(++position).padStart(19, '0') }));
    appendFileSync(file, placed.map((it) => `${JSON.stringify(it)}\n`).join(''));
    calls += page.filter(({ type }) => type === 'tool.settled').length;
  }
  return calls;
}

async function measure(rig, draftsFor, size) {
  const [file, log] = ['tool-calls.ts', 'watched.jsonl'].map((it) => path.join(rig.folder, it));
  const calls = writeExport(log, draftsFor, size);
  rig.atEnd(() => rmSync(log));
  writeFileSync(file, saved(0));

  const args = [BIN, 'projections', 'try', file, '--from', log, '--watch'];
  const child = spawn(process.execPath, args, { stdio: ['ignore', 'ignore', 'pipe'] });
  const ended = once(child, 'close');
  rig.atEnd(() => (child.kill(), ended));
  const remarks = createInterface({ input: child.stderr })[Symbol.asyncIterator]();
  /** The summary follows the rows. */
  async function summary() {
    const { value } = await remarks.next();
    return value === '' || value?.startsWith('Watching') ? summary() : value;
  }

  const first = await millisecondsOf(async () => {
    equal((await summary()).split(' from ')[0], `${calls} rows`);
  });
  const saves = [];
  for (const n of range(SAVES))
    saves.push(
      await millisecondsOf(async () => {
        writeFileSync(file, saved(n + 1));
        equal((await summary()).split(',')[0], `${calls} rows: ${calls} changed`);
      }),
    );
  const events = `${size.toLocaleString('en')} events`;
  return {
    [`ms from the start to the first rows, ${events}`]: first,
    [`ms from a save to the changed rows, ${events}`]: median(saves),
  };
}

export default async function watch(rig) {
  const draftsFor = await record(rig, await rig.storage(), 3);
  const figures = {};
  for (const size of rig.quick ? SIZES.slice(0, 1) : SIZES)
    Object.assign(figures, await rig.scope(() => measure(rig, draftsFor, size)));
  return { figures };
}
