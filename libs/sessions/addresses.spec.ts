import { askQuestion, callIdOf, idWithin } from '#libs/engine';
import { claim, opened, submit } from '../../test/support/session-scenario';
import { addressOf } from './addresses';

it('finds the run from any id within it, and from no other text', () => {
  const { id: sessionId, run } = opened().given(submit()).state;
  expect(addressOf('approval', idWithin(run.id, 'approval', 3))).toEqual({
    sessionId,
    runId: run.id,
    revision: 1,
  });
  for (const id of [
    run.id,
    idWithin(run.id, 'call', 3),
    `${idWithin(run.id, 'approval', 3)}\n`,
    '',
  ]) {
    expect(() => addressOf('approval', id)).toThrow('no such approval');
  }
});

it('gives another id to another call in the same place, as a restored run may propose', () => {
  const runId = `run_${'a'.repeat(24)}_1_000000`;
  const ids = [
    { tool: 'save', arguments: { n: 1 } },
    { tool: 'save', arguments: { n: 2 } },
    { tool: 'exec', arguments: { n: 1 } },
  ].map((proposal) => callIdOf(runId, 2, proposal));
  expect(new Set(ids).size).toBe(3);
  for (const id of [...ids, idWithin(runId, 'call', 2)])
    expect(addressOf('call', id).runId).toBe(runId);
});

it('gives another id to another question in the same place, as a restored run may ask', () => {
  const { run } = opened().given(submit(), claim()).state;
  const ids = ['Keep it?', 'Delete it?'].map((question) => {
    const callId = callIdOf(run.id, 1, { tool: 'conversation.ask_user', arguments: { question } });
    return askQuestion(run, callId, question)[0].data.questionId;
  });
  expect(ids[0]).not.toBe(ids[1]);
  for (const id of ids) expect(addressOf('question', id).runId).toBe(run.id);
});
