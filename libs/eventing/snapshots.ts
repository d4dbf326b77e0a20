import type { Sql } from './database/database';

interface Snapshot {
  readonly revision: number;
  readonly hash: string;
  readonly state: unknown;
}

/** Keeps folded state beside the log, so that a cold load need not read a whole stream. */
export class Snapshots {
  constructor(private readonly sql: Sql) {}

  async find(stream: string, foldVersion: number): Promise<Snapshot | undefined> {
    const [snapshot] = await this.sql.query<Snapshot>(
      `select revision, hash, state
       from throughline.snapshots
       where stream = $1 and fold_version = $2`,
      [stream, foldVersion],
    );
    return snapshot;
  }

  async forget(stream: string): Promise<void> {
    await this.sql.query('delete from throughline.snapshots where stream = $1', [stream]);
  }

  async save(stream: string, foldVersion: number, snapshot: Snapshot): Promise<void> {
    await this.sql.query(
      `insert into throughline.snapshots (stream, fold_version, revision, hash, state)
       values ($1, $2, $3, $4, $5)
       on conflict (stream) do update
       set (fold_version, revision, hash, state) =
           (excluded.fold_version, excluded.revision, excluded.hash, excluded.state)`,
      [stream, foldVersion, snapshot.revision, snapshot.hash, JSON.stringify(snapshot.state)],
    );
  }
}
