import {
  APPROVAL_STATUSES,
  DECISIONS,
  type ApprovalStatus,
  type Order,
} from '#libs/contracts/vocabulary';
import { describeForgetting } from '../forgetting';
import { lines, listing } from '../output';
import { shortened, when } from '../terminal';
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
        STATUS: 'status',
        EXPIRES: ({ status, expiresAt }) => (status === 'pending' ? when(expiresAt) : ''),
      });
    });

  approvals
    .subcommand('show <approval>', 'print exactly what would run')
    .requests(async (client, id: string) => {
      const approval = await client.getApproval(id);
      const { tool, status, requestedBy: by, sessionId, deviceAsleep } = approval;
      const text = lines(
        `${tool} ${JSON.stringify(approval.arguments, null, 2)}`,
        status === 'pending' && (await describeForgetting(client, approval)),
        `\n${status}; asked by ${by.kind} ${by.id}${by.via ? ` for ${JSON.stringify(by.via.name)}` : ''} in session ${sessionId}`,
        deviceAsleep && 'Its device is asleep, so it cannot run before that is back.',
      );
      return { json: approval, text };
    });

  for (const decision of DECISIONS)
    approvals
      .subcommand(`${decision} <approval>`, `${decision} a call`)
      .option('--reason <text>', 'the reason to record with the decision')
      .requests(async (client, id: string, { reason }: { reason?: string }) => {
        const resolved = await client.resolveApproval(id, decision, reason);
        return { json: resolved, text: `The call is ${resolved.status}.` };
      });
}
