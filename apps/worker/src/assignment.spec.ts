import { assigneeOf } from './assignment';

const KEYS = Array.from({ length: 600 }, (_, n) => `session ${n}`);
const assigned = (workers) => KEYS.map((key) => assigneeOf(key, workers));

it('gives each worker a fair share, in whatever order it knows the others', () => {
  const assignees = assigned(['a', 'b', 'c']);
  expect(assigned(['c', 'a', 'b', 'c'])).toEqual(assignees);
  for (const worker of 'abc')
    expect(assignees.filter((it) => it === worker).length).toBeGreaterThan(160);
});

it('moves only the share of a worker that has gone', () => {
  const [before, after] = [assigned(['a', 'b', 'c']), assigned(['a', 'b'])];
  expect(new Set(before.filter((worker, n) => worker !== after[n]))).toEqual(new Set(['c']));
});
