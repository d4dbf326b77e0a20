import { RunSummary, type RunStatus } from '#libs/contracts';
import type { PageRequest } from '#libs/eventing';
import type { Grant } from '#libs/identity';
import { RowsInSessions, type Choice } from '../sessions/rows';
import { runHistoryTable } from './projection';

export class ListRuns extends RowsInSessions<RunSummary> {
  constructor(
    viewer: Grant,
    { order = 'newest', ...choice }: Choice<RunStatus>,
    page: PageRequest,
  ) {
    super(viewer, { ...choice, order }, page, {
      tables: [runHistoryTable],
      fields: runHistoryTable.fieldsOf(RunSummary),
    });
  }
}
