import { BEGINNING } from '#libs/eventing';
import { LeaseTable } from './lease-table';
import { MemoryLog } from './memory-log';
import { readModelStatements } from './read-model-statements';
import { Tables } from './tables';

/** Maps the text of each statement to the same text on one line, which the patterns are for. */
const oneLine = new Map();

/** Holds all that the nodes share: the log, the leases, the snapshots and the read models. */
export class DatabaseServer {
  readonly process;
  readonly log = new MemoryLog();
  readonly leases;
  /** The read models hold the log up to this position. */
  checkpoint = BEGINNING;
  private readonly tables = new Tables();
  private readonly snapshots = new Map();
  private readonly statements;
  private readonly answers = new Map();
  private readers = [];

  constructor(world) {
    this.process = world.spawn('database');
    this.leases = new LeaseTable(this.process);
    this.statements = [
      ...readModelStatements(this.tables, this.leases),
      ...this.leases.statements,
      [/^select .* from throughline\.snapshots/, ([stream]) => this.snapshots.get(stream) ?? []],
      [/^insert into throughline\.snapshots/, (values) => this.saveSnapshots(...values)],
    ];
    const longestLagMs = world.random.pick([5, 50, 500]);
    this.log.listeners.add(() => {
      const { head } = this.log;
      this.process.after(world.random.duration(1, longestLagMs), () => this.projectUpTo(head));
    });
  }

  execute(text, values) {
    if (!this.answers.has(text)) this.answers.set(text, this.answerTo(text));
    return this.answers.get(text)(values, text);
  }

  /** Calls back once the read models hold the position. */
  whenProjected(position, wake) {
    if (position <= this.checkpoint) wake();
    else this.readers.push({ position, wake });
  }

  private answerTo(text) {
    if (!oneLine.has(text)) oneLine.set(text, text.trim().replace(/\s+/g, ' '));
    const statement = this.statements.find(([pattern]) => pattern.test(oneLine.get(text)));
    if (!statement) throw new Error(`The simulation has no stand-in for: ${oneLine.get(text)}`);
    return statement[1];
  }

  private projectUpTo(position) {
    if (position <= this.checkpoint) return;
    const { page } = this.log.pageAfter(this.checkpoint, position - this.checkpoint);
    for (const envelope of page) this.tables.project(envelope);
    this.checkpoint = page.at(-1).position;
    for (const reader of this.readers.splice(0)) this.whenProjected(reader.position, reader.wake);
  }

  private saveSnapshots(streams, _foldVersions, revisions, hashes, states) {
    for (const [n, stream] of streams.entries())
      this.snapshots.set(stream, [
        { revision: revisions[n], hash: hashes[n], state: JSON.parse(states[n]) },
      ]);
    return [];
  }
}
