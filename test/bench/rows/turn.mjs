import { equal } from 'node:assert/strict';
import { Api } from '../api.mjs';
import { CLIENTS, inTurns, latenciesAt, percentile, perSecond, times } from '../measure.mjs';

/** Each turn's call must have run, and only once. */
function assertRanOnce(calls, count) {
  equal(new Set(calls).size, count);
  equal(calls.splice(0).length, count);
}

export function turnsPerSecond(rig, { calls, turn, finish }) {
  return perSecond(rig, turn, (count) => {
    assertRanOnce(calls, count);
    return finish?.(count);
  });
}

export async function ourTurns(rig, storage) {
  const api = new Api(rig, await rig.serve(storage));
  const calls = await api.attach();
  const conversations = await times(CLIENTS, () => api.conversation());
  return { calls, turn: (n) => conversations[n].turn(), finish: () => api.caughtUp() };
}

export default async function turn(rig) {
  const { approvingGraph } = await import('../peers/langgraph.mjs');
  const graph = await approvingGraph(await rig.database());
  rig.atEnd(graph.close);
  const turns = await ourTurns(rig, await rig.storage());
  const [ours, theirs] = await inTurns(rig, [
    () => turnsPerSecond(rig, turns),
    () => turnsPerSecond(rig, graph),
  ]);
  const latencies = await latenciesAt(rig, ours / 2, turns.turn);
  assertRanOnce(turns.calls, latencies.length);
  return {
    ratio: ours / theirs,
    figures: {
      'turns/s': ours,
      'turns/s, LangGraph': theirs,
      'ms at half load, p50': percentile(latencies, 50),
      'ms at half load, p99': percentile(latencies, 99),
    },
  };
}
