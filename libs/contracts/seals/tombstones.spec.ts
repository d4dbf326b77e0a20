import { SealedLog } from '../../../test/support/sealed-log';
import { ErasedStarts } from './tombstones';

function erasedIn({ events }) {
  const erased = new ErasedStarts();
  for (const event of events) erased.note(event);
  const types = events.filter((it) => erased.covers(it)).map(({ type }) => type);
  expect(erased.events).toBe(types.length);
  return types;
}

it('counts the events before a tombstone as erased once a seal covers it', () => {
  const log = new SealedLog().add('memory-1', 'memory.added').add('memory-2', 'memory.kept').seal();
  expect(erasedIn(log.add('memory-1', 'memory.deleted'))).toEqual([]);
  expect(erasedIn(log.seal().add('memory-1', 'memory.later'))).toEqual(['memory.added']);
  expect(erasedIn(log.seal().truncate('memory-1'))).toEqual([]);
});
