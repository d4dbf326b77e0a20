import { Background, pause } from '#libs/platform/concurrency';
import type { Log } from '#libs/platform/logging';
import type { Sql } from './database/database';

/** The snapshots that fall due within this time after a write share the next one. */
const REST_MS = 100;

interface Snapshot {
  readonly revision: number;
  readonly hash: string;
  readonly state: unknown;
}

/** Keeps folded state beside the log, so that a cold load need not read a whole stream. */
export class Snapshots {
  private readonly unsaved = new Map<string, Snapshot & { readonly foldVersion: number }>();
  private readonly saving: Background;
  private isSaving = false;

  constructor(
    private readonly sql: Sql,
    log: Log,
  ) {
    this.saving = new Background(log.failure('could not save snapshots'));
  }

  async find(stream: string, foldVersion: number): Promise<Snapshot | undefined> {
    const [snapshot] = await this.sql.query<Snapshot>(
      `select revision, hash, state
       from throughline.snapshots
       where stream = $1 and fold_version = $2`,
      [stream, foldVersion],
    );
    return snapshot;
  }

  /** Each node calls this at a tombstone, so that none saves a state after its erasure. */
  discardUnsaved(stream: string): void {
    this.unsaved.delete(stream);
  }

  async forget(stream: string): Promise<void> {
    this.discardUnsaved(stream);
    await this.sql.query('delete from throughline.snapshots where stream = $1', [stream]);
  }

  /** Saves in the background, since losing a snapshot loses nothing. */
  save(stream: string, foldVersion: number, snapshot: Snapshot): void {
    this.unsaved.set(stream, { ...snapshot, foldVersion });
    if (this.isSaving) return;
    this.isSaving = true;
    this.saving.run(async () => {
      try {
        while (this.unsaved.size > 0) {
          await this.write();
          await pause(REST_MS, this.saving.signal);
        }
      } finally {
        this.isSaving = false;
      }
    });
  }

  close(): Promise<void> {
    return this.saving.stop();
  }

  /** The rows are written in the order of their streams, so that two nodes cannot deadlock. */
  private async write(): Promise<void> {
    const [streams, snapshots] = [[...this.unsaved.keys()], [...this.unsaved.values()]];
    this.unsaved.clear();
    await this.sql.query(
      `insert into throughline.snapshots (stream, fold_version, revision, hash, state)
       select * from unnest($1::text[], $2::integer[], $3::integer[], $4::text[], $5::json[])
       order by 1
       on conflict (stream) do update
       set (fold_version, revision, hash, state) =
           (excluded.fold_version, excluded.revision, excluded.hash, excluded.state)`,
      [
        streams,
        snapshots.map(({ foldVersion }) => foldVersion),
        snapshots.map(({ revision }) => revision),
        snapshots.map(({ hash }) => hash),
        snapshots.map(({ state }) => JSON.stringify(state)),
      ],
    );
  }
}
