/** Each fault has this chance to strike at each opportunity, before the seed scales it. */
const CHANCES = {
  // The opportunity is a step of a process that has work in hand.
  'node crash': 0.002,
  'lapsed lease': 0.002,
  'database cut off': 0.0007,
  'clock step': 0.0015,
  'device crash': 0.015,
  'device freeze': 0.008,
  // The opportunity is an append.
  'append lost': 0.015,
  'append stored but unanswered': 0.015,
  'append landing late': 0.015,
  // The opportunity is a frame.
  'lost frame': 0.03,
  'late frame': 0.04,
  'repeated frame': 0.05,
  // The opportunity is an event of a run that has the party.
  'executor revoked': 0.008,
  'submitter revoked': 0.008,
  'approver revoked': 0.03,
  'issuer revoked': 0.015,
};

export const FAULTS = Object.keys(CHANCES);

/** Without a limit, faults could keep a run from ever getting to its later steps. */
const MOST_PER_RUN = 10;

/** Decides when a fault strikes, and counts those that have hit something. */
export class Faults {
  readonly struck = {};
  /** This many faults have begun and not ended. */
  lasting = 0;
  private left = 0;
  private readonly chances = {};

  constructor(private readonly world) {
    // Each run leaves some faults out and favours others, which reaches more states than one mix.
    for (const kind of FAULTS) this.chances[kind] = CHANCES[kind] * world.random.pick([0, 1, 1, 3]);
  }

  begin() {
    this.left = MOST_PER_RUN;
  }

  end() {
    this.left = 0;
  }

  /** Returns the one of these faults that strikes now, which is usually none. */
  choose(kinds) {
    if (this.left === 0) return undefined;
    let roll = this.world.random.next();
    const kind = kinds.find((it) => (roll -= this.chances[it]) < 0);
    if (kind) this.left -= 1;
    return kind;
  }

  count(kind, victim) {
    this.struck[kind] = (this.struck[kind] ?? 0) + 1;
    this.world.note(`FAULT ${kind}: ${victim}`);
  }

  /** Calls `end` after that time. The function that it returns ends the fault sooner. */
  lastFor(ms, end) {
    this.lasting += 1;
    const finish = () => {
      if (task.isCancelled) return;
      task.isCancelled = true;
      this.lasting -= 1;
      end();
    };
    const task = this.world.outside.after(ms, finish);
    return finish;
  }
}
