import { sessions } from '#libs/sessions';
import { Scenario } from '../../../test/support/given';
import { range } from '../../../test/support/until';
import { Inheritor } from '../transcript/inheritance';
import { inherit, openFork } from './forks';
import { submitMessage } from './submissions';

const origin = { kind: 'key', id: 'k' };
const opening = { sessionId: 's', agent: { name: 'a', version: 1 }, title: null, origin };
const note = (content) => ({
  type: 'message.added',
  data: {
    runId: null,
    messageId: content.slice(0, 9),
    role: 'user',
    content,
    trust: 'USER',
    origin,
    idempotency: null,
  },
});
const summary = (keepsFrom, memoryIds) => ({
  type: 'session.compacted',
  data: { summary: 'So far', trust: 'INTERNAL_TOOL', keepsFrom, memoryIds },
});

function copiesOf(events) {
  const inheritor = new Inheritor();
  for (const [revision, event] of [{ type: 'session.opened', data: opening }, ...events].entries())
    inheritor.add({ ...event, revision, at: '2030-01-01T00:00:00.000Z' }, false);
  return inheritor.copies;
}

function begun(copies) {
  const fork = { sessionId: 'p', revision: 9, familyId: 'p', copies: copies.length };
  return new Scenario(sessions).given((state, revision) =>
    openFork(state, { opening: { ...opening, fork }, taint: undefined }, revision),
  );
}

it.each([
  ['many', range(1100).map((n) => note(`Note ${n}`)), [500, 500, 100]],
  ['large', range(5).map((n) => note(String(n).repeat(1_000_000))), [4, 1]],
])(
  'takes %s messages in several appends, and no message of its own before the last',
  (_, notes, sizes) => {
    const copies = copiesOf(notes);
    const next = (fork, revision) => inherit(fork, copies, revision);
    const submit = (fork, revision) =>
      submitMessage(fork, {
        content: 'Hi',
        trust: 'USER',
        submitter: origin,
        idempotency: null,
        revision,
      });
    let fork = begun(copies);
    const stored = [];
    for (const size of sizes) {
      fork.when(submit).thenRefused('fork_incomplete');
      const batch = fork.decide(next);
      expect(batch).toHaveLength(size);
      stored.push(...batch);
      fork = fork.append(batch);
    }
    expect(stored.map(({ data }) => data.messageId)).toEqual(
      notes.map(({ data }) => data.messageId),
    );
    fork.when(next).thenNothing();
    fork.when(submit).thenEvents('message.added', 'run.queued');
  },
);

it('inherits a summary before the messages that it keeps, unless it may quote a memory', () => {
  const after = (compaction) => copiesOf([note('a'), note('b'), note('c'), compaction]);
  const copies = after(summary(3, []));
  begun(copies)
    .when((fork, revision) => inherit(fork, copies, revision))
    .thenEvents(
      'message.added',
      'message.added',
      ['session.compacted', { keepsFrom: 4 }],
      ['message.added', { content: 'c' }],
    );
  for (const memoryIds of [['m'], undefined]) expect(after(summary(3, memoryIds))).toHaveLength(3);
});
