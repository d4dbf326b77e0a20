import { hasDiverged, sumOf } from './campaign';

/** A run that never settles has a long trace, whose end only repeats itself. */
const MOST_LINES = 2000;

export function replayCommand(seed, bug?) {
  return `node test/simulation/simulate.cjs --replay ${seed}${bug ? ` --bug ${bug}` : ''}`;
}

/** Tells the whole story of one run. The verdict comes last, where a terminal leaves it in view. */
export function describeRun({ seed, trace, findings, digest }, bug?) {
  const story = trace
    .slice(0, MOST_LINES)
    .map(({ at, who, text }) => `${(at / 1000).toFixed(4).padStart(9)}  ${who.padEnd(10)} ${text}`);
  if (trace.length > MOST_LINES) story.push(`${trace.length - MOST_LINES} more lines follow.`);
  const verdicts = Object.entries(findings).flatMap(([kind, found]) => [
    `Found: ${kind}`,
    ...found.slice(0, 3).map((it) => `  ${typeof it === 'string' ? it : JSON.stringify(it)}`),
  ]);
  return [
    ...story,
    '',
    ...verdicts,
    `Seed ${seed} ${verdicts.length > 0 ? 'failed' : 'passed'}. Its history has the digest ${digest()}.`,
    `Replay it with: ${replayCommand(seed, bug)}`,
  ].join('\n');
}

export function describeTotals({ seeds, faults, work, replays, bugs }) {
  const table = (counts) =>
    Object.keys(counts)
      .sort()
      .map((name) => `${String(counts[name]).padStart(10)}  ${name}`);
  return [
    `${seeds} seeds passed, in which ${sumOf(faults)} faults struck:`,
    ...table(faults),
    'They did this work:',
    ...table(work),
    ...replays
      .filter(hasDiverged)
      .map(({ seed }) => `Seed ${seed} had another history when it ran again.`),
    ...Object.entries(bugs).map(([bug, found]) =>
      found ? `The planted bug ${bug} shows in: ${found.command}` : `No seed shows the bug ${bug}.`,
    ),
  ].join('\n');
}
