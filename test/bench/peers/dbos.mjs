import { equal } from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { DBOS } from '@dbos-inc/dbos-sdk';

/** The same turn as a durable workflow: a step proposes a call, a person approves it, a step runs it. */
export async function approvingWorkflow(url) {
  const calls = [];
  // The approver hears of a stored proposal in memory. `setEvent` and `getEvent` would cost more.
  const proposals = new EventEmitter();
  const propose = DBOS.registerStep(
    async () => ({
      id: randomUUID(),
      name: 'save',
      args: { content: 'Hello from another device' },
    }),
    { name: 'propose' },
  );
  const save = DBOS.registerStep(
    async (call) => {
      calls.push(call.id);
      return { bytes: call.args.content.length };
    },
    { name: 'save' },
  );
  const workflow = DBOS.registerWorkflow(
    async (wish) => {
      const call = await propose(wish);
      proposals.emit(DBOS.workflowID);
      equal(await DBOS.recv('approval'), 'approve');
      return save(call);
    },
    { name: 'turn' },
  );
  // A pool larger than its default of 10 connections is no faster here.
  DBOS.setConfig({
    name: 'bench',
    systemDatabaseUrl: url,
    logLevel: 'warn',
  });
  await DBOS.launch();

  async function turn() {
    const workflowID = randomUUID();
    const proposed = new Promise((resolve) => proposals.once(workflowID, resolve));
    const handle = await DBOS.startWorkflow(workflow, { workflowID })('Save a note.');
    await proposed;
    await DBOS.send(workflowID, 'approve', 'approval');
    equal((await handle.getResult()).bytes, 25);
  }
  return { turn, calls, close: () => DBOS.shutdown() };
}
