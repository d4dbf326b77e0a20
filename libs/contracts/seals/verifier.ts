import { envelopeHash } from '#libs/platform/json';
import type { SelectionView } from '../views/audit';
import { Chains } from './chains';
import { SEAL_STREAM, SEAL_TYPE, signedSealIn, type Head, type Stored } from './seal';
import { isSelected, isSelectionSigned } from './selection';
import { isTombstone } from './tombstones';

export const MAX_PROBLEMS = 20;
const MAX_NAMED = 10;

/** The auditor knows these facts from a source other than the file. */
export interface TrustAnchors {
  readonly key?: string;
  readonly keptSeals?: readonly Stored[];
}

export interface Report {
  /** Only the first few are listed. */
  readonly problems: readonly string[];
  readonly problemCount: number;
  readonly events: number;
  readonly streams: number;
  readonly seals: number;
  readonly lastSealAt: string | null;
  /** No seal covers this many events, so anybody could have changed them. */
  readonly unsealed: number;
  /** These are the first few streams that hold such events. */
  readonly unsealedStreams: readonly string[];
  readonly erased: number;
}

/** Checks the events of an export as they come, in memory that grows only with its streams. */
export class Verifier {
  /** These are the hashes of the tombstones with which streams begin. */
  readonly lateStarts = new Set<string>();
  private readonly chains = new Chains();
  /** These heads are sealed, but the file has not shown them. Only a tombstone can excuse one. */
  private readonly absent = new Map<string, { revision: number; seal: number }>();
  private readonly unsealedTombstones = new Map<string, number>();
  private readonly problems: string[] = [];
  private problemCount = 0;
  private events = 0;
  private sealed = 0;
  private seals = 0;
  private lastSeal: { revision: number; at: string; nextKey: string } | undefined;
  private readonly keys = new Set<string>();

  constructor(
    private readonly selection: SelectionView | null,
    private readonly trust: TrustAnchors = {},
  ) {}

  readonly addProblem = (problem: string): void => {
    if (++this.problemCount <= MAX_PROBLEMS) this.problems.push(problem);
  };

  take(event: Stored): void {
    this.events += 1;
    if (event.stream !== SEAL_STREAM && !isSelected(this.selection, event))
      this.fault(event, 'is not of the streams that the header selects');
    const isIntact = envelopeHash(event) === event.hash;
    if (!isIntact) this.fault(event, 'has been edited: it does not match its hash');
    if (this.link(event, isIntact) && event.stream === SEAL_STREAM) this.takeSeal(event);
  }

  finish(): Report {
    for (const [stream, { revision, seal }] of this.absent)
      this.fault(
        { stream, revision },
        `is missing with its whole stream, although seal ${seal} covers it`,
      );
    for (const [stream, revision] of this.unsealedTombstones)
      this.fault(
        { stream, revision },
        'is a tombstone without a seal, so nothing excuses the missing start',
      );
    const { key, keptSeals = [] } = this.trust;
    if (key !== undefined && !this.keys.has(key))
      this.addProblem(
        this.seals === 0
          ? 'The file holds no seal.'
          : 'No seal in the file was signed with this key.',
      );
    if (this.selection && !(this.keys.has(this.selection.key) && isSelectionSigned(this.selection)))
      this.addProblem(
        "The header's selection is not one that the core has signed, so streams may be missing.",
      );
    for (const kept of keptSeals)
      if (kept.revision > (this.lastSeal?.revision ?? -1))
        this.fault(
          kept,
          'is the kept seal, and the file ends before it: a rollback, or an older export',
        );

    return {
      problems: this.problems,
      problemCount: this.problemCount,
      events: this.events,
      streams: this.chains.streams,
      seals: this.seals,
      lastSealAt: this.lastSeal?.at ?? null,
      unsealed: this.events - this.sealed - this.seals,
      unsealedStreams: this.chains.unsealed(MAX_NAMED),
      erased: this.lateStarts.size,
    };
  }

  /** Returns false for an event that does not advance its stream. */
  private link(event: Stored, isIntact: boolean): boolean {
    const { stream, revision, hash, prevHash } = event;
    const tip = this.chains.tipOf(stream);
    const next = (tip?.revision ?? -1) + 1;
    if (revision < next) {
      this.fault(event, `has been inserted or moved: it comes after revision ${next - 1}`);
      return false;
    }
    if (!tip && revision > 0 && isTombstone(event)) {
      this.lateStarts.add(hash);
      this.unsealedTombstones.set(stream, revision);
      if ((this.absent.get(stream)?.revision ?? revision) < revision) this.absent.delete(stream);
    } else if (revision > next) {
      this.fault(
        { stream, revision: next },
        `is missing or has been moved: revision ${revision} comes in its place`,
      );
    } else if (isIntact && prevHash !== (tip?.hash ?? null)) {
      this.fault(
        event,
        `does not follow from revision ${revision - 1}: one of the two has been edited`,
      );
    }
    this.chains.extend(stream, revision, hash);
    return true;
  }

  private takeSeal(event: Stored): void {
    const { revision, at, type, hash } = event;
    const seal = type === SEAL_TYPE ? signedSealIn(event) : undefined;
    const { keptSeals = [] } = this.trust;
    this.seals += 1;
    this.chains.seal(SEAL_STREAM, revision);
    if (keptSeals.some((kept) => kept.revision === revision && kept.hash !== hash))
      this.fault(event, 'differs from the kept seal: the log was rolled back or rewritten');
    if (!seal) {
      this.fault(event, 'is a seal whose signature does not hold');
      return;
    }
    if (seal.key !== (this.lastSeal?.nextKey ?? seal.key))
      this.fault(event, 'is signed with another key than the seal before it names');
    this.keys.add(seal.key);
    this.lastSeal = { revision, at, nextKey: seal.nextKey };
    for (const head of seal.heads)
      if (isSelected(this.selection, head)) this.takeHead(head, revision);
  }

  private takeHead(head: Head, seal: number): void {
    const { stream, revision } = head;
    const tip = this.chains.tipOf(stream);
    const found = this.chains.seal(stream, revision);
    if (!tip) {
      this.absent.set(stream, { revision, seal });
    } else if (tip.revision < revision) {
      this.fault(
        { stream, revision: tip.revision + 1 },
        `is missing: seal ${seal} covers the stream up to revision ${revision}`,
      );
    } else if (found?.hash === head.hash) {
      this.sealed += revision - found.since + 1;
      this.unsealedTombstones.delete(stream);
    } else if (found) {
      const suspects = found.since < revision ? `, or one from revision ${found.since} on,` : '';
      this.addProblem(
        `${stream}, revision ${revision}${suspects} has been changed and its chain recomputed: seal ${seal} signed another hash.`,
      );
    } else if ((this.unsealedTombstones.get(stream) ?? 0) <= revision) {
      this.fault(head, `is missing, although seal ${seal} covers it`);
    }
  }

  private fault({ stream, revision }: Pick<Stored, 'stream' | 'revision'>, what: string): void {
    this.addProblem(`${stream}, revision ${revision}, ${what}.`);
  }
}
