import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { scratchFile } from '../../../test/support/scratch';
import { range } from '../../../test/support/until';
import { ExportFile, isStorable } from './export-file';

const EVENTS = range(2500).map((revision) => ({
  id: randomUUID(),
  stream: 'note-1',
  revision,
  type: 'note.added',
  schemaVersion: 1,
  at: '2026-01-01T00:00:00.000Z',
  principalId: null,
  actor: null,
  correlationId: null,
  causationId: null,
  data: { text: 'hello' },
  prevHash: null,
  hash: 'a'.repeat(64),
}));

function textOf(events) {
  const format = { format: 'throughline-export', version: 1 };
  const header = { ...format, exportedAt: '', selection: null, events: EVENTS.length, last: null };
  return [header, ...events].map((it) => `${JSON.stringify(it)}\n`).join('');
}

/** Reads a file, replaces its content, and then reads its pages for as long as it gives any. */
async function readTwice(first, second) {
  const path = scratchFile('export', first);
  const file = await ExportFile.open(path);
  const [events, problems] = [[], []];
  await file.read(
    () => undefined,
    (problem) => problems.push(problem),
  );
  expect(problems).toEqual([]);
  writeFileSync(path, second);
  try {
    for await (const page of file.pages()) events.push(...page);
    return { events };
  } catch (error) {
    return { events, failure: error.message };
  }
}

it('gives the events that it has read once more, also from a compressed file', async () => {
  for (const content of [textOf(EVENTS), gzipSync(textOf(EVENTS))])
    expect(await readTwice(content, content)).toEqual({ events: EVENTS });
});

it.each([
  ['edited', EVENTS.with(1500, { ...EVENTS[1500], data: { text: 'jello' } })],
  ['cut off within a page', EVENTS.slice(0, 1500)],
  ['cut off after a page', EVENTS.slice(0, 999)],
  ['extended', [...EVENTS, EVENTS[0]]],
])('gives no changed event of a file that was %s after it was read', async (_, changed) => {
  const { events, failure } = await readTwice(textOf(EVENTS), textOf(changed));
  expect(failure).toMatch(/changed while it was read/);
  expect(events).toEqual(EVENTS.slice(0, events.length));
});

it('knows the envelopes that a store would alter', () => {
  const [event] = EVENTS;
  expect(isStorable({ ...event, data: '\ud800', type: 'note.🎉' })).toBe(true);
  for (const change of [{ note: 1 }, { id: `A${event.id.slice(1)}` }, { type: '\ud800' }])
    expect(isStorable({ ...event, ...change })).toBe(false);
});
