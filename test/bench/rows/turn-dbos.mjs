import { equal } from 'node:assert/strict';
import { inTurns } from '../measure.mjs';
import { approvingWorkflow } from '../peers/dbos.mjs';
import { query } from '../rig.mjs';
import { ourTurns, turnsPerSecond } from './turn.mjs';

const SUCCEEDED = "select count(*)::int from dbos.workflow_status where status = 'SUCCESS'";

export default async function turnDbos(rig) {
  const url = await rig.database();
  const workflow = await approvingWorkflow(url);
  rig.atEnd(workflow.close);
  let total = 0;

  async function theirTurns() {
    const rate = await turnsPerSecond(rig, { ...workflow, finish: (count) => (total += count) });
    equal((await query(url, SUCCEEDED))[0].count, total);
    return rate;
  }

  const turns = await ourTurns(rig, await rig.storage());
  const [ours, theirs] = await inTurns(rig, [() => turnsPerSecond(rig, turns), theirTurns]);
  return { ratio: ours / theirs, figures: { 'turns/s': ours, 'turns/s, DBOS': theirs } };
}
