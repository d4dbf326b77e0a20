import type { Client, Schemas } from '#libs/client';
import {
  APPROVAL_STATUSES,
  DECISIONS,
  type ApprovalStatus,
  type Order,
} from '#libs/contracts/vocabulary';
import { describeForgetting } from '../forgetting';
import { lines, listing } from '../output';
import { PROGRAM, oneLine, shortened, when } from '../terminal';
import type { Command } from './command';
import { ORDER_OPTION, oneOf, type Limit } from './options';

interface ListOptions extends Limit {
  readonly all?: boolean;
  readonly session?: string;
  readonly status?: ApprovalStatus;
  readonly order?: Order;
}

export function addApprovals(program: Command): void {
  const approvals = program.subcommand('approvals', 'list, approve and deny tool calls');

  approvals
    .subcommand('list', 'list pending approvals, oldest first', { isDefault: true })
    .option('--all', 'also list resolved approvals')
    .option(
      '--status <status>',
      `list those that are ${APPROVAL_STATUSES.join(', ')}`,
      oneOf(APPROVAL_STATUSES),
    )
    .conflictsWith('all')
    .option('--session <id>', 'list only those of this session')
    .choice(...ORDER_OPTION)
    .limited()
    .requests(async (client, options: ListOptions) => {
      const {
        all,
        session: sessionId,
        status = all ? undefined : 'pending',
        order,
        limit,
      } = options;
      const items = await client.listApprovals({ sessionId, status, order, limit });
      const whenEmpty =
        status === 'pending' ? 'Nothing is waiting for approval.' : 'There are no such approvals.';
      return listing(items, whenEmpty, {
        ID: 'id',
        TOOL: 'tool',
        ARGUMENTS: (approval) => shortened(JSON.stringify(approval.arguments), 60),
        STATUS: standingOf,
        EXPIRES: ({ status, expiresAt }) => (status === 'pending' ? when(expiresAt) : ''),
      });
    });

  approvals
    .subcommand('history', 'list who decided what and what came of it, newest first')
    .limited(50)
    .requests(async (client, { limit }: Limit) => {
      const items = await client.listApprovals({ order: 'newest', limit });
      const names = new Map<string, string>();
      for (const { resolvedBy: by } of items)
        if (by && !names.has(by.id)) names.set(by.id, await nameOf(client, by));
      return listing(items, 'No call has needed approval yet.', {
        ID: 'id',
        ASKED: ({ requestedAt }) => when(requestedAt),
        TOOL: 'tool',
        ARGUMENTS: (approval) => shortened(JSON.stringify(approval.arguments), 40),
        STATUS: standingOf,
        'DECIDED BY': ({ resolvedBy }) => resolvedBy && names.get(resolvedBy.id),
      });
    });

  approvals
    .subcommand('show <approval>', 'print exactly what would run, and what came of it')
    .requests(async (client, id: string) => {
      const approval = await client.getApproval(id);
      const { tool, status, requestedBy: by, sessionId, deviceAsleep } = approval;
      const { resolvedBy, resolvedAt, reason, callError } = approval;
      const text = lines(
        `${tool} ${JSON.stringify(approval.arguments, null, 2)}`,
        status === 'pending' && (await describeForgetting(client, approval)),
        `\n${standingOf(approval)}; asked by ${by.kind} ${by.id}${by.via ? ` for ${JSON.stringify(by.via.name)}` : ''} in session ${sessionId}`,
        deviceAsleep && 'Its device is asleep, so it cannot run before that is back.',
        resolvedBy && `Decided by ${await nameOf(client, resolvedBy)} at ${when(resolvedAt)}.`,
        reason && `Reason: ${oneLine(reason)}`,
        callError && `Error: ${oneLine(callError)}`,
      );
      return { json: approval, text };
    });

  for (const decision of DECISIONS)
    approvals
      .subcommand(`${decision} <approval>`, `${decision} a call`)
      .option('--reason <text>', 'a reason, which the agent reads')
      .requests(async (client, id: string, { reason }: { reason?: string }) => {
        const resolved = await client.resolveApproval(id, decision, reason);
        const { status, alreadyResolved, resolvedBy } = resolved;
        const text = lines(
          alreadyResolved
            ? `The call was already ${status} by ${await nameOf(client, resolvedBy)}.`
            : `The call is ${status}.`,
          alreadyResolved && reason && 'The agent gets only the reason of that first decision.',
          status === 'approved' && `"${PROGRAM} approvals show ${id}" tells what comes of it.`,
        );
        return { json: resolved, text };
      });
}

function standingOf({ status, callStatus }: Schemas['Approval']): string {
  return callStatus ? `${status}, ${callStatus.replaceAll('_', ' ')}` : status;
}

/** A device that may only decide cannot look a name up, so it gets the id. */
async function nameOf(client: Client, { kind, id }: Schemas['Origin']): Promise<string> {
  const origin = await client.request('get', '/v1/origins/{id}', { id }).catch(() => undefined);
  return `the ${kind} ${origin ? JSON.stringify(origin.name) : id}`;
}
