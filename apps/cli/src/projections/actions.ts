import type { ProjectionView } from '#libs/contracts';
import type { Finding } from '#libs/eventing';
import { pause } from '#libs/platform/concurrency';
import { listing, type JsonOption, type Output } from '../output';
import { PhaseBars } from '../progress';
import type { Projections } from '../server/local-projections';
import { PROGRAM, oneLine, say, shortened } from '../terminal';
import { withProjections } from './access';

const POLL_MS = 200;

export async function status(): Promise<Output> {
  return listing(await withProjections((projections) => projections.status()), 'No projections.', {
    NAME: 'name',
    VERSION: 'version',
    POSITION: ({ position }) => position || '(none)',
    LAG: ({ lagSeconds }) => `${lagSeconds.toFixed(1)} s`,
    REBUILD: describeRebuild,
    'LAST ERROR': ({ error, rebuild }) => error ?? rebuild?.error,
  });
}

function describeRebuild({ rebuild }: ProjectionView): string {
  if (!rebuild) return '';
  if (rebuild.error) return 'failed';
  return `${Math.floor(rebuild.share * 100)}% of version ${rebuild.version}`;
}

export async function rebuild(name?: string, { all = false } = {}): Promise<Output> {
  assertOneChoice(name, all);
  const rebuilt = await withProjections(async (projections, signal) => {
    const before = await projections.status();
    await projections.rebuild(name);
    return followRebuild(projections, name, before, signal);
  });
  return { json: { rebuilt }, text: `Rebuilt and swapped in: ${rebuilt.join(', ')}.` };
}

export async function cancel(name?: string, { all = false } = {}): Promise<Output> {
  assertOneChoice(name, all);
  const cancelled = await withProjections(async (projections) => {
    const before = await projections.status();
    await projections.cancelRebuild(name);
    const after = await projections.status();
    return before.flatMap((old) => {
      const now = after.find((it) => it.name === old.name);
      const wasCancelled = old.rebuild && !now?.rebuild && now?.rebuiltAt === old.rebuiltAt;
      return wasCancelled ? old.name : [];
    });
  });
  const text =
    cancelled.length === 0
      ? 'There was no rebuild to cancel.'
      : `Cancelled the rebuild of ${cancelled.join(', ')}. The live rows stay as they are.`;
  return { json: { cancelled }, text };
}

function assertOneChoice(name: string | undefined, all: boolean): void {
  if ((name === undefined) !== all) throw new Error("Give either a projection's name, or --all.");
}

/** Shows progress until the rebuild has ended, and returns the names of its projections. */
async function followRebuild(
  projections: Projections,
  name: string | undefined,
  before: readonly ProjectionView[],
  signal: AbortSignal,
): Promise<string[]> {
  const bars = new PhaseBars();
  try {
    for (let events = 0; !signal.aborted;) {
      const ours = (await projections.status()).filter((it) => (name ?? it.name) === it.name);
      const [slowest] = ours
        .flatMap(({ rebuild }) => (rebuild?.error === null ? rebuild : []))
        .sort((a, b) => a.share - b.share);
      events = slowest?.events ?? events;
      if (events > 0) bars.showShare('rebuilding', events, slowest?.share ?? 1);
      if (slowest) {
        await pause(POLL_MS, signal);
        continue;
      }
      const failures = ours.flatMap((it) => {
        const { rebuiltAt = null } = before.find((old) => old.name === it.name) ?? {};
        if (it.rebuiltAt !== rebuiltAt && !it.rebuild) return [];
        const cause = it.rebuild?.error ?? it.error ?? 'Its rebuild was cancelled.';
        return `${it.name} stays as it was: ${cause}`;
      });
      const others = ours.length > failures.length ? ' The others were rebuilt.' : '';
      if (failures.length > 0) throw new Error(failures.join('; ') + others);
      return ours.map((it) => it.name);
    }
  } catch (error) {
    if (error !== signal.reason) throw error;
  } finally {
    bars.stop();
  }
  throw new Error(
    projections.isLocal
      ? 'Stopped. Run the same command again to resume.'
      : `The server goes on with the rebuild. Run the same command again to watch it, or "${PROGRAM} projections cancel ${name ?? '--all'}".`,
  );
}

export async function verify(name: string | undefined, { json }: JsonOption): Promise<void> {
  const bars = new PhaseBars();
  const tell = (finding: Finding): void => {
    if (finding.type === 'progress') {
      bars.showShare('rebuilding', finding.events, finding.share);
      return;
    }
    bars.stop();
    if (finding.type === 'difference') process.exitCode = 1;
    say(json ? JSON.stringify(finding) : describe(finding));
  };
  await withProjections((projections) => projections.compare(name, tell).finally(bars.stop));
}

function describe(finding: Exclude<Finding, { type: 'progress' }>): string {
  if (finding.type === 'compared') {
    const { projection, rows, differences } = finding;
    return `${projection}: ${differences === 0 ? `all ${rows} rows are the same` : `${differences} of ${rows} rows differ`}`;
  }
  const { projection, id, live, rebuilt } = finding;
  const text = (value: unknown): string => shortened(JSON.stringify(value ?? null), 300);
  const heading = `${projection} ${oneLine(id)}`;
  if (!live || !rebuilt)
    return `${heading}: only in the ${live ? 'live' : 'rebuilt'} table\n  ${text(live ?? rebuilt)}`;
  const fields = Object.entries(live).flatMap(([field, value]) => {
    const other: unknown = Reflect.get(rebuilt, field);
    return JSON.stringify(value) === JSON.stringify(other)
      ? []
      : `  ${field}: live ${text(value)}, rebuilt ${text(other)}`;
  });
  return [`${heading}:`, ...fields].join('\n');
}
