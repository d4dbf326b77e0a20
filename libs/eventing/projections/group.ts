import { codeOf } from '#libs/platform/logging';
import { DatabaseUnavailable, type Database, type Sql } from '../database/database';
import { BEGINNING, type Position } from '../store/envelope';
import type { Page } from '../store/event-store';
import { batchesOf } from './batches';
import { moveCheckpoints } from './checkpoints';
import { WORK_PER_BATCH, upToFault, type ReadModel, type Write } from './read-model';

/** One statement of a read model may hold up the others for this long. */
const SHARED_STATEMENT_MS = 2000;
const QUERY_CANCELED = '57014';

export interface Member {
  readonly model: ReadModel;
  /** This is the table's version, which is older than the model's during a rebuild. */
  readonly version: number;
  position: Position;
}

export class CheckpointMoved extends Error {}

export class ProjectionSlow extends Error {
  constructor(readonly model: ReadModel) {
    super(`The ${model.name} projection is slow.`);
  }
}

/**
 * A group of read models projects the log together. One transaction holds the rows and their
 * checkpoints, so no event is applied twice or lost.
 */
export class Group {
  constructor(
    private readonly storeId: string,
    private readonly database: Database,
    readonly members: readonly Member[],
  ) {}

  get position(): Position {
    return this.members.map(({ position }) => position).sort()[0] ?? BEGINNING;
  }

  /** A lone member commits a heavy page in parts. In a shared group it throws `ProjectionSlow`. */
  async take(page: Page, signal: AbortSignal): Promise<void> {
    let parts = [page];
    for (const { model, position } of this.members) {
      const { workOf } = model;
      if (!workOf) continue;
      const unseen = after(position, page);
      if (unseen.reduce((sum, it) => sum + workOf(it), 0) <= WORK_PER_BATCH) continue;
      if (this.isShared) throw new ProjectionSlow(model);
      parts = batchesOf(unseen, WORK_PER_BATCH, workOf);
    }
    for (const part of parts) if (!signal.aborted) await upToFault(part, (it) => this.commit(it));
  }

  private get isShared(): boolean {
    return this.members.length > 1;
  }

  private async commit(page: Page): Promise<void> {
    const end = page.at(-1)?.position ?? BEGINNING;
    const behind = this.members.filter(({ position }) => position < end);
    const timeoutMs = this.isShared ? SHARED_STATEMENT_MS : undefined;
    const planned = new Map<ReadModel, Write | undefined>();
    for (const { model, position } of behind)
      planned.set(model, await model.plan?.(this.database, after(position, page), position));
    await this.database.transaction(async (sql) => {
      const known = behind.map(({ model, version, position }) => ({
        projection: model.name,
        version,
        position,
      }));
      if (!(await moveCheckpoints(sql, this.storeId, known, end, timeoutMs)))
        throw new CheckpointMoved();
      for (const member of behind)
        await (planned.get(member.model)?.(sql) ?? this.project(sql, member, page));
    });
    for (const member of behind) member.position = end;
  }

  private async project(sql: Sql, { model, position }: Member, page: Page): Promise<void> {
    const unseen = after(position, page);
    try {
      await model.project(sql, unseen, position);
    } catch (error) {
      const timedOut =
        error instanceof DatabaseUnavailable && codeOf(error.cause) === QUERY_CANCELED;
      throw timedOut && this.isShared ? new ProjectionSlow(model) : error;
    }
  }
}

function after(position: Position, page: Page): Page {
  const firstUnseen = page.findIndex((envelope) => envelope.position > position);
  return firstUnseen < 0 ? [] : page.slice(firstUnseen);
}
