import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import type { CallResult, SessionEvent, Suspension } from '#libs/contracts';
import {
  coreResult,
  judged,
  objectionIn,
  openCall,
  settleCall,
  suspendRun,
  unanswered,
  unavailable,
  type Call,
  type Claim,
} from '#libs/engine';
import { Streams } from '#libs/eventing';
import { abortScope } from '#libs/platform/concurrency';
import { Drafts } from '../drafts';
import { Runs } from '../runs';
import { BuiltIns } from './built-ins';
import { CallChecker } from './call-checker';
import { McpServers } from './mcp-servers';
import { Unanswered, type Invocation } from './performer';

/**
 * Makes a call that was dispatched to the worker with this claim, after reading every grant again.
 * Unless it throws, the call is then settled, or the run suspended for it.
 */
export class PerformCall extends Command<void> {
  constructor(
    readonly claim: Claim,
    readonly call: Call,
    readonly signal: AbortSignal,
  ) {
    super();
  }
}

@CommandHandler(PerformCall)
export class PerformCallHandler implements ICommandHandler<PerformCall> {
  constructor(
    private readonly streams: Streams,
    private readonly runs: Runs,
    private readonly checker: CallChecker,
    private readonly servers: McpServers,
    private readonly builtIns: BuiltIns,
    private readonly drafts: Drafts,
  ) {}

  async execute({ claim, call, signal }: PerformCall): Promise<void> {
    const { session, run, assessed } = await this.streams.loadTogether(async (others) => {
      const claimed = await this.runs.claimed(claim, others);
      const [first] = await this.checker.assess(claimed.session, claimed.run, [call], { others });
      return { ...claimed, assessed: first };
    });
    if (!assessed || 'rejection' in assessed)
      throw new Error('A dispatched call has lost its tool.');
    const { ruling } = assessed;
    if (ruling.kind !== 'authorized') {
      const objection = objectionIn(ruling);
      const result = call.stranded === 'never' ? objection : unanswered(call, objection);
      return this.conclude(claim, call, result, [judged(run, assessed)]);
    }
    const ids = { runId: run.id, callId: call.id };
    const progress = (text: string): void => {
      this.drafts.publish({ type: 'tool.progress', data: { ...ids, text } });
    };
    const { scopes } = ruling.authorization;
    const invocation = { ...assessed, session, run, callId: call.id, scopes, progress, signal };
    await this.conclude(claim, call, await this.performByDeadline(call, invocation));
  }

  private async performByDeadline(
    call: Call,
    invocation: Invocation,
  ): Promise<CallResult | Suspension> {
    const timeoutMs = Date.parse(call.dispatch?.worker?.deadline ?? '') - Date.now();
    const { signal, end } = abortScope(invocation.signal, timeoutMs);
    try {
      const performer = invocation.tool.server ? this.servers : this.builtIns;
      const conclusion = await performer.perform({ ...invocation, signal });
      // A call that was not made because its worker is stopping is left to the next worker.
      if ('outcome' in conclusion && conclusion.outcome === 'unavailable')
        invocation.signal.throwIfAborted();
      return conclusion;
    } catch (error) {
      invocation.signal.throwIfAborted();
      if (!(error instanceof Unanswered)) throw error;
      return unanswered(
        call,
        signal.aborted
          ? coreResult('failed', 'tool.timeout', 'The tool did not answer in time.')
          : unavailable('tool.server_unreachable', error.message),
      );
    } finally {
      end();
    }
  }

  private async conclude(
    claim: Claim,
    { id }: Call,
    conclusion: CallResult | Suspension,
    verdict: readonly SessionEvent[] = [],
  ): Promise<void> {
    await this.runs.decideUnder(claim, (run, { session }) => {
      const call = openCall(run, id);
      if (!call) return [];
      if ('kind' in conclusion) return [suspendRun(run, conclusion)];
      return [...verdict, ...settleCall(session, run, call, conclusion)];
    });
  }
}
