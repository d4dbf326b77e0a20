import { LIVE_NODES } from '#libs/eventing';
import type { RunTask } from '#libs/sessions';
import { approvalsTable } from './approvals/projection';
import { pairingsTable } from './pairings/projection';
import { presenceTable } from './presence/projection';
import { requestsTable } from './requests/projection';
import { runsTable } from './runs/projection';
import { schedulesTable } from './schedules/projection';
import { scopesTable } from './scopes/projection';

export type TimerTask =
  | RunTask
  | { readonly kind: 'advance schedule' | 'clear upload'; readonly id: string }
  | {
      readonly kind: 'detach' | 'estimate request';
      readonly id: string;
      /** This is the id of the lost link, or of the ledger. */
      readonly subjectId: string;
    };

export function keyOfTask({ kind, id }: TimerTask): string {
  return `${kind} ${id}`;
}

export interface TaskQuery {
  readonly kind: TimerTask['kind'];
  /** The query is left out while one of these is behind, so it should name as few as it can. */
  readonly tables: readonly { readonly name: string }[];
  /** Selects `id` and `subjectId`. It may use the parameters of `PendingWork.tasks`. */
  readonly text: string;
}

const REVOKED = `
  select id from throughline.scopes where status = 'revoked'
  union all
  select pairings.id
  from throughline.pairings
  join throughline.scopes on scopes.id = pairings.device_id
  where 'revoked' in (pairings.status, scopes.status)`;

const NODE_IS_LOST = `$3 and node_id <> $2 and node_id not in (${LIVE_NODES})`;

export const TASK_QUERIES: readonly TaskQuery[] = [
  {
    kind: 'cancel run',
    tables: [runsTable, scopesTable, pairingsTable],
    text: `select id, null from throughline.runs where submitter_id in (${REVOKED})`,
  },
  {
    kind: 'cancel orphan',
    tables: [runsTable],
    text: `select id, null
           from throughline.runs as child
           where parent_run_id is not null
             and not exists (select from throughline.runs where id = child.parent_run_id)`,
  },
  {
    kind: 'collect child',
    tables: [runsTable],
    text: `select id, null
           from throughline.runs as parent
           where awaited_run_id is not null
             and not exists (select from throughline.runs where id = parent.awaited_run_id)`,
  },
  {
    kind: 'expire offer',
    tables: [runsTable],
    text: `select id, null
           from throughline.runs
           where awaited_agent is not null and awaited_until <= $6`,
  },
  {
    kind: 'detach',
    tables: [presenceTable],
    text: `select id, link_id from throughline.presence where online and ${NODE_IS_LOST}`,
  },
  {
    kind: 'estimate request',
    tables: [requestsTable],
    text: `select id, ledger_id from throughline.requests where ${NODE_IS_LOST}`,
  },
  {
    kind: 'expire approval',
    tables: [approvalsTable],
    text: `select id, null from throughline.approvals where status = 'pending' and expires_at <= $6`,
  },
  {
    kind: 'cancel approval',
    tables: [approvalsTable, scopesTable],
    text: `select approvals.id, device_id
           from throughline.approvals
           join throughline.scopes on scopes.id = device_id
           where approvals.status = 'pending' and scopes.status = 'revoked'`,
  },
  {
    kind: 'end hand-off',
    tables: [runsTable, presenceTable, scopesTable],
    text: `select runs.id, null
           from throughline.runs
           join throughline.presence on presence.id = runs.awaited_device_id
           join throughline.scopes on scopes.id = runs.awaited_device_id
           where presence.online or scopes.status = 'revoked' or runs.awaited_until <= $6`,
  },
  {
    kind: 'advance schedule',
    tables: [schedulesTable, scopesTable, pairingsTable],
    text: `select id, null
           from throughline.schedules
           where status in ('active', 'paused') and not orphaned and creator_id in (${REVOKED})`,
  },
  {
    kind: 'advance schedule',
    tables: [schedulesTable],
    text: `select id, null
           from throughline.schedules
           where is_starting or tend_at <= $1
              or (realign_before > $1 and (cron is not null or created_at <= $1))`,
  },
  {
    kind: 'advance schedule',
    tables: [schedulesTable, runsTable],
    text: `select id, null
           from throughline.schedules
           where awaited_run_id is not null
             and not exists (select from throughline.runs where id = schedules.awaited_run_id)`,
  },
  {
    kind: 'clear upload',
    tables: [],
    text: `select id, null
           from throughline.uploads
           where began_at < now() - make_interval(secs => $4) or (${NODE_IS_LOST})`,
  },
];
