import type { Mode } from '#libs/contracts';
import { LocalModel, describeHandOver, type RunRequest } from '#libs/device';
import { History, callLine, type LocalCall, type LocalRun } from '#libs/engine';
import { pause } from '#libs/platform/concurrency';
import type { JsonObject } from '#libs/platform/json';
import { Connection } from '../connection';
import type { JsonOption, Output } from '../output';
import { interruption } from '../signals';
import { PROGRAM, oneLine, printable, remark, shortened } from '../terminal';
import { LocalDevice } from './local-device';

/** This exit code says that the call has neither succeeded nor failed. */
const STILL_WAITING = 75;
const POLL_MS = 250;

interface RunOptions {
  readonly mode?: Mode;
  readonly untrusted?: boolean;
}

/** Only a run that takes a step needs a model, so its settings are read on first use. */
export function findDevice({
  device,
  json,
}: JsonOption & { device?: string }): Promise<LocalDevice> {
  const connection = new Connection();
  const write = (text: string): void => {
    if (!json) process.stdout.write(printable(text));
  };
  const readModel = async (): Promise<LocalModel> => {
    const { Models, readConfig } = await import('#libs/settings');
    const { CHANNELS } = await import('#libs/adapters/channels');
    const config = readConfig(CHANNELS, connection.environment.text('THROUGHLINE_CONFIG'));
    return new LocalModel(new Models(connection.environment, config), config.limits, write);
  };
  let model: Promise<LocalModel> | undefined;
  return LocalDevice.find(connection, device, () => (model ??= readModel()));
}

export async function callTool(
  device: LocalDevice,
  tool: string,
  args: JsonObject,
  options: RunOptions,
): Promise<Output> {
  const content = callLine({ tool: device.fullNameOf(tool), arguments: args });
  const runId = await device.runner.begin({ content, engine: 'direct', ...termsOf(options) });
  const run = await device.runner.advance(runId, interruption().signal);
  return outputOfCall(run, run.calls[0]);
}

export async function runAgent(
  { runner }: LocalDevice,
  goal: string,
  options: RunOptions,
): Promise<Output> {
  const { signal } = interruption();
  const runId = await runner.begin({ content: goal, engine: 'model', ...termsOf(options) });
  const told = new Map<string, string>();
  const tell = (run: LocalRun): void => {
    for (const call of run.calls.filter((it) => it.result ?? it.approval?.status === 'pending')) {
      const line = `\n${oneLine(shortened(describeCall(call), 400))}`;
      if (told.get(call.id) !== line) remark(line);
      told.set(call.id, line);
    }
  };
  let run;
  do run = await runner.advance(runId, signal, tell);
  while (!run.ending && (await pause(POLL_MS, signal).then(() => !signal.aborted)));
  const { ending } = run;
  return {
    json: { runId, ending, entries: History.of(run.events).entries },
    text: describeEnding(run),
    exitCode: ending ? (ending.type === 'run.completed' ? 0 : 1) : STILL_WAITING,
  };
}

export function outputOfCall(run: LocalRun, call: LocalCall | undefined): Output {
  if (!call) throw new Error(describeEnding(run));
  const { id, tool, judgement, approval, result } = call;
  const { ending } = run;
  const hasFailedWithRun = ending?.type === 'run.failed' && result?.code === 'run.ended';
  return {
    json: { id, tool, arguments: call.arguments, judgement, approval, outcome: null, ...result },
    text: describeCall(call) + (hasFailedWithRun ? ` ${ending.data.detail}` : ''),
    exitCode: result ? (result.outcome === 'succeeded' ? 0 : 1) : STILL_WAITING,
  };
}

function describeCall(call: LocalCall): string {
  const { tool, approval, result, handOver } = call;
  if (handOver && 'coreRunId' in handOver) return describeHandOver(call);
  if (handOver) return `The call of ${tool} is being handed over to the core.`;
  if (approval?.status === 'pending')
    return `${tool} waits for approval. See "${PROGRAM} edge approvals show ${approval.id}", and then approve or deny it.`;
  if (!result) return `${tool} is approved, and runs when its run gets to it.`;
  const { outcome, code, error, output } = result;
  const detail = error ?? (typeof output === 'string' ? output : JSON.stringify(output));
  return `${tool} ${outcome}${code ? ` (${code})` : ''}: ${detail}`;
}

function describeEnding({ ending }: LocalRun): string {
  if (ending?.type === 'run.failed')
    return `The run failed (${ending.data.code}): ${ending.data.detail}`;
  if (!ending) return 'Its calls stay in the queue.';
  if (ending.type === 'run.completed') return '';
  return ending.data.reason === 'handed_over'
    ? 'The run has ended here, since the device is attached again.'
    : 'The run was cancelled.';
}

function termsOf({ mode, untrusted }: RunOptions): Pick<RunRequest, 'mode' | 'trust'> {
  return { mode, trust: untrusted ? 'EXTERNAL_UNTRUSTED' : 'USER' };
}
