import type { ApprovalDecision } from '#libs/contracts';
import { isWaiting } from '#libs/device';
import type { LocalCall, LocalRun } from '#libs/engine';
import { listing, type Output } from '../output';
import { interruption } from '../signals';
import { shortened, when } from '../terminal';
import type { LocalDevice } from './local-device';
import { outputOfCall } from './local-runs';

function approvalsOf({ origin, tainted }: LocalRun, calls: readonly LocalCall[]) {
  return calls.flatMap(({ approval, tool, arguments: args }) =>
    approval ? { ...approval, tool, arguments: args, requestedBy: origin, tainted } : [],
  );
}

export async function listWaiting({ runner }: LocalDevice): Promise<Output> {
  const waits = (call: LocalCall): boolean => isWaiting(call, new Date());
  const runs = [...(await runner.trail.readIntact()).values()];
  const approvals = runs.flatMap((run) => approvalsOf(run, run.calls.filter(waits)));
  return listing(approvals, 'Nothing is waiting for approval here.', {
    ID: 'id',
    TOOL: 'tool',
    ARGUMENTS: (approval) => shortened(JSON.stringify(approval.arguments), 60),
    'ASKED BY': ({ requestedBy }) => requestedBy.via?.name ?? 'you',
    EXPIRES: ({ expiresAt }) => when(expiresAt),
  });
}

export async function showWaiting({ runner }: LocalDevice, id: string): Promise<Output> {
  const run = await runner.find(id);
  const approval = approvalsOf(run, run.calls).find((it) => it.id === id);
  if (!approval) throw new Error(`This device has no approval with the id ${id}.`);
  const { tool, status, requestedBy, tainted } = approval;
  const asker = `asked by ${JSON.stringify(requestedBy.via?.name ?? 'you')}${tainted ? ', after untrusted content' : ''}`;
  const text = `${tool} ${JSON.stringify(approval.arguments, null, 2)}\n\n${status}; ${asker}`;
  return { json: approval, text };
}

export const approve = resolveWith('approve');
export const deny = resolveWith('deny');

function resolveWith(decision: ApprovalDecision) {
  return async ({ runner }: LocalDevice, id: string, options: { reason?: string }) => {
    const callId = await runner.resolve(id, { decision, reason: options.reason ?? null });
    const run = await runner.advance((await runner.find(id)).id, interruption().signal);
    const call = run.call(callId);
    const output = outputOfCall(run, call);
    // The command fails only if it has run the call, and that call has failed.
    return decision === 'approve' && call?.result ? output : { ...output, exitCode: 0 };
  };
}
