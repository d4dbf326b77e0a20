import fc from 'fast-check';
import { Histories, MAX_HISTORY_BYTES } from './histories';

const STREAM = 'session-1';
const event = (revision, text = '', type = 'message.added') => ({
  stream: STREAM,
  revision,
  type,
  data: { text },
});

/** `read` has the revisions that were taken from the store. */
function historiesOf(log) {
  const read = [];
  const histories = new Histories({
    async *read(_, from, limit) {
      for (const stored of log.filter(({ revision }) => revision >= from).slice(0, limit)) {
        read.push(stored.revision);
        yield [stored];
      }
    },
  });
  const between = async (from, end) => {
    const revisions = [];
    for await (const page of histories.between(STREAM, from, end))
      revisions.push(...page.map(({ revision }) => revision));
    return revisions;
  };
  return { histories, read, between };
}

it('reads from the store only what it has been neither asked for nor told', async () => {
  const log = [0, 1, 2, 3, 4].map((n) => event(n));
  const { histories, read, between } = historiesOf(log);
  await between(1, 3);
  histories.add(log[3]);
  expect(await between(2, 5)).toEqual([2, 3, 4]);
  expect(read).toEqual([1, 2, 4]);
});

it('gives exactly the revisions asked for, whatever it was asked and told before', () => {
  const log = Array.from({ length: 12 }, (_, n) => event(n));
  const revision = fc.nat(11);
  return fc.assert(
    fc.asyncProperty(fc.array(fc.tuple(revision, revision, revision)), async (steps) => {
      const { histories, between } = historiesOf(log);
      for (const [told, from, end] of steps) {
        histories.add(log[told]);
        expect(await between(from, end)).toEqual(log.slice(from, end).map((it) => it.revision));
      }
    }),
  );
});

it('drops a history at its tombstone, even after a gap', async () => {
  const log = [event(0), event(1)];
  const { histories, between } = historiesOf(log);
  await between(0, 2);
  log.length = 0;
  histories.add(event(7, '', 'session.deleted'));
  expect(await between(0, 2)).toEqual([]);
});

it('keeps nothing of what is read between a tombstone and its truncation', async () => {
  const log = [event(0), event(1)];
  const { histories, between } = historiesOf(log);
  histories.add(event(2, '', 'session.deleted'));
  await between(0, 2);
  log.length = 0;
  expect(await between(0, 2)).toEqual([]);
});

it('keeps only the later events of a history that is too large', async () => {
  const text = 'x'.repeat(MAX_HISTORY_BYTES / 3);
  const { read, between } = historiesOf([0, 1, 2, 3].map((n) => event(n, text)));
  await between(0, 4);
  read.length = 0;
  expect([await between(2, 4), [...read]]).toEqual([[2, 3], []]);
  expect([await between(1, 3), read]).toEqual([
    [1, 2],
    [1, 2],
  ]);
});
