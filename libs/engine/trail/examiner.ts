import type { Finding } from '#libs/contracts';
import {
  CLOCK_SKEW_MS,
  CLOCK_STEP_MS,
  isSignedDelegation,
  toolPrefixOf,
  type Delegation,
} from './delegation';
import { breakBetween, isEntry, isIntact, nextSeq, type Entry, type Tip } from './entry';
import type { TrailEvent } from './events';
import { foldInto, type LocalRun } from './local-run';

const MAX_FINDINGS = 100;

type Findings = Iterable<Finding['kind']>;

interface ExaminerFacts {
  readonly deviceId: string;
  /** This is the last entry that was seen before the ones to be examined. */
  readonly tip: Tip | null;
  /** If the core's keys are not given, any key is accepted as the core's. */
  readonly coreKeys?: readonly string[];
  /** The device, or its delegation, was last revoked at this time. */
  readonly cutOffAt?: string | null;
}

/** Checks a trail's chain and signatures, and judges each of its calls again. It takes any input. */
export class Examiner {
  readonly findings: Finding[] = [];
  findingCount = 0;
  entries = 0;
  tip: Tip | null;
  private readonly runs = new Map<string, LocalRun>();
  private lastAt = 0;

  constructor(private readonly known: ExaminerFacts) {
    this.tip = known.tip;
  }

  take(value: unknown): void {
    this.entries += 1;
    const entry = isEntry(value) ? value : undefined;
    const kinds = new Set(entry ? this.findingsOf(entry) : ['edited' as const]);
    // The empty hash keeps the next entry from being blamed for one that cannot be read.
    this.tip = { seq: entry?.seq ?? nextSeq(this.tip), hash: entry?.hash ?? '' };
    for (const kind of kinds)
      if (++this.findingCount <= MAX_FINDINGS) this.findings.push({ kind, seq: this.tip.seq });
  }

  private *findingsOf(entry: Entry): Findings {
    if (!isIntact(entry)) yield 'edited';
    const broken = breakBetween(this.tip, entry);
    if (broken === 'gap' || (broken && this.tip?.hash !== '')) yield broken;
    if (Date.parse(entry.at) < this.lastAt - CLOCK_STEP_MS) yield 'clock';
    this.lastAt = Date.parse(entry.at);
    for (const event of entry.events) {
      try {
        yield* this.findingsOfEvent(event, entry);
      } catch {
        // A malformed event can only come from an edit.
        yield 'edited';
      }
    }
  }

  private *findingsOfEvent(event: TrailEvent, entry: Entry): Findings {
    if (event.type === 'delegation.held' && !this.isGenuine(event.data.delegation)) {
      yield 'delegation';
      return;
    }
    const before = this.runs.get(event.data.runId);
    if (before && (event.type === 'tool.judged' || event.type === 'tool.dispatched')) {
      yield* this.findingsOfWork(before.delegation, Date.parse(entry.at));
      if (!isJustified(before, event))
        yield event.type === 'tool.judged' ? 'verdict' : 'unauthorized';
    }
    const run = foldInto(this.runs, event, entry.at);
    if (run?.delegation.publicKey !== entry.key) yield 'delegation';
    if (run?.isOver) this.runs.delete(run.id);
  }

  private *findingsOfWork({ issuedAt, expiresAt }: Delegation, at: number): Findings {
    const cutOffAt = Date.parse(this.known.cutOffAt ?? '');
    if (at >= Date.parse(expiresAt)) yield 'expired';
    if (at > cutOffAt && Date.parse(issuedAt) <= cutOffAt) yield 'revoked';
    if (at < Date.parse(issuedAt) - CLOCK_SKEW_MS) yield 'clock';
  }

  private isGenuine(delegation: unknown): boolean {
    const { deviceId, coreKeys } = this.known;
    return (
      isSignedDelegation(delegation) &&
      delegation.deviceId === deviceId &&
      (coreKeys?.includes(delegation.key) ?? true)
    );
  }
}

function isJustified(
  run: LocalRun,
  event: Extract<TrailEvent, { type: 'tool.judged' | 'tool.dispatched' }>,
): boolean {
  const call = run.call(event.data.callId);
  const claimed = event.type === 'tool.judged' ? event.data : call?.judgement;
  if (!call || !claimed) return false;
  const ruling = run.authorize(call, claimed.effect);
  if (event.type === 'tool.judged')
    return (['verdict', 'layer', 'effect', 'mode', 'policyVersion'] as const).every(
      (field) => ruling.judgement[field] === claimed[field],
    );
  return (
    call.tool.startsWith(toolPrefixOf(run.delegation)) &&
    !call.dispatch &&
    !call.result &&
    ruling.kind === 'authorized'
  );
}
