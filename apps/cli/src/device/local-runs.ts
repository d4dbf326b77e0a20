import { CHANNELS } from '#libs/adapters/channels';
import type { Mode } from '#libs/contracts';
import { LocalModel, describeHandOver } from '#libs/device';
import { History, callLine, type LocalCall, type LocalRun } from '#libs/engine';
import { pause } from '#libs/platform/concurrency';
import type { JsonObject } from '#libs/platform/json';
import { Models, readConfig } from '#libs/settings';
import { Connection } from '../connection';
import { interruption } from '../signals';
import {
  PROGRAM,
  oneLine,
  printable,
  remark,
  shortened,
  show,
  type OutputOptions,
} from '../terminal';
import { LocalDevice } from './local-device';

/** This exit code says that the call has neither succeeded nor failed. */
const STILL_WAITING = 75;
const POLL_MS = 250;

export interface EdgeOptions extends OutputOptions {
  readonly device?: string;
}

interface RunOptions extends EdgeOptions {
  readonly mode?: Mode;
  readonly untrusted?: boolean;
}

export async function withLocalDevice(
  options: EdgeOptions,
  work: (device: LocalDevice, model: () => LocalModel) => Promise<void>,
): Promise<void> {
  const connection = new Connection();
  let made: LocalModel | undefined;
  const model = (): LocalModel => {
    if (made) return made;
    const config = readConfig(CHANNELS, connection.environment.text('THROUGHLINE_CONFIG'));
    return (made = new LocalModel(
      new Models(connection.environment, config),
      config.limits,
      (text) => {
        if (!options.json) process.stdout.write(printable(text));
      },
    ));
  };
  const device = await LocalDevice.find(connection, options.device, model);
  await work(device, model).finally(() => device.close());
}

export function callLocally(tool: string, args: JsonObject, options: RunOptions): Promise<void> {
  return withLocalDevice(options, async (device) => {
    const content = callLine({ tool: device.fullNameOf(tool), arguments: args });
    const runId = await device.runner.begin({ content, engine: 'direct', ...termsOf(options) });
    const run = await device.runner.advance(runId, interruption().signal);
    showCall(options, run, run.calls[0]);
  });
}

export function runLocally(goal: string, options: RunOptions): Promise<void> {
  return withLocalDevice(options, async ({ runner }, model) => {
    model();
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
    if (run.ending?.type !== 'run.completed') process.exitCode = run.ending ? 1 : STILL_WAITING;
    show(
      options,
      { runId, ending: run.ending, entries: History.of(run.events).entries },
      describeEnding(run),
    );
  });
}

export function showCall(options: OutputOptions, run: LocalRun, call: LocalCall | undefined): void {
  if (!call) throw new Error(describeEnding(run));
  const { id, tool, judgement, approval, result } = call;
  if (result?.outcome !== 'succeeded') process.exitCode = result ? 1 : STILL_WAITING;
  const failure =
    run.ending?.type === 'run.failed' && result?.code === 'run.ended'
      ? ` ${run.ending.data.detail}`
      : '';
  show(
    options,
    { id, tool, arguments: call.arguments, judgement, approval, outcome: null, ...result },
    describeCall(call) + failure,
  );
}

function describeCall(call: LocalCall): string {
  const { tool, approval, result, handOver } = call;
  if (handOver)
    return 'coreRunId' in handOver
      ? describeHandOver(call)
      : `The call of ${tool} is being handed over to the core.`;
  if (approval?.status === 'pending')
    return `${tool} waits for approval. See "${PROGRAM} edge approvals show ${approval.id}", and then approve or deny it.`;
  if (!result) return `${tool} is approved, and runs when its run gets to it.`;
  return `${tool} ${result.outcome}${result.code ? ` (${result.code})` : ''}: ${result.error ?? (typeof result.output === 'string' ? result.output : JSON.stringify(result.output))}`;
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

function termsOf({ mode, untrusted }: RunOptions): {
  mode: Mode | undefined;
  trust: 'USER' | 'EXTERNAL_UNTRUSTED';
} {
  return { mode, trust: untrusted ? 'EXTERNAL_UNTRUSTED' : 'USER' };
}
