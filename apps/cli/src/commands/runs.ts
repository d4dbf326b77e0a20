import type { Schemas } from '#libs/client';
import { RUN_STATUSES, type Order, type RunStatus } from '#libs/contracts/vocabulary';
import { lines, listing, sheetOf, tableOf } from '../output';
import { shortened, when } from '../terminal';
import type { Command } from './command';
import { ORDER_OPTION, oneOf, type Limit } from './options';

const USUAL_LIMIT = 50;

interface ListOptions extends Limit {
  readonly session?: string;
  readonly status?: RunStatus;
  readonly order?: Order;
}

const WAITS = {
  APPROVAL: 'waits for an approval',
  USER: 'waits for an answer',
  HAND_OFF: 'waits for a device',
  CHILD_RUN: 'waits for a child run',
};

export function addRuns(program: Command): void {
  const runs = program.subcommand('runs', 'list, inspect and cancel the work that messages start');

  runs
    .subcommand('list', 'list runs, newest first', { isDefault: true })
    .option('--session <id>', 'list only those of this session')
    .option(
      '--status <status>',
      `list only those that are ${RUN_STATUSES.join(', ').toLowerCase()}`,
      oneOf(RUN_STATUSES),
    )
    .choice(...ORDER_OPTION)
    .limited(USUAL_LIMIT)
    .requests(async (client, { session: sessionId, status, order, limit }: ListOptions) => {
      const items = await client.listRuns({ sessionId, status, order, limit });
      const output = listing(items, 'There are no such runs.', {
        ID: 'id',
        STATUS: 'status',
        BEGUN: ({ queuedAt }) => when(queuedAt),
        NOTE: ({ waitsFor, failure }) => (waitsFor ? WAITS[waitsFor] : failure?.code),
      });
      const warning = items.length === limit ? 'There may be more. Raise --limit to see them.' : '';
      return { ...output, warning };
    });

  runs
    .subcommand('show <run>', "print a run's state and its calls")
    .requests(async (client, id: string) => {
      const run = await client.getRun(id);
      return { json: run, text: runText(run) };
    });

  runs.subcommand('cancel <run>', 'cancel a run').requests(async (client, id: string) => {
    await client.cancelRun(id);
    const { status } = await client.getRun(id);
    return { json: { id, status }, text: `The run is ${status.toLowerCase()}.` };
  });
}

function runText({ status, sessionId, suspension, failure, calls }: Schemas['Run']): string {
  return lines(
    sheetOf([
      ['Status', suspension ? `${status}: it ${WAITS[suspension.kind]}` : status],
      ['Session', sessionId],
      ['Approval', suspension?.kind === 'APPROVAL' ? suspension.approvalId : undefined],
      ['Question', suspension?.kind === 'USER' ? suspension.question : undefined],
      ['Failure', failure ? `${failure.code}: ${failure.detail}` : undefined],
    ]),
    calls.length > 0 &&
      `\n${tableOf(calls, {
        CALL: 'id',
        TOOL: 'tool',
        ARGUMENTS: (call) => shortened(JSON.stringify(call.arguments), 40),
        OUTCOME: 'outcome',
      })}`,
  );
}
