import { statSync } from 'node:fs';
import { loadFile, watchFile } from '#libs/adapters/projection-files';
import type { ProjectionFile } from '#libs/eventing';
import type { AnyRow } from '#libs/eventing/projections/pure';
import { Wakeup, abortScope } from '#libs/platform/concurrency';
// This import also loads each library's declarations, which bring old events up to date.
import { READ_MODELS } from '#projections';
import { instantIn } from '../audit/instants';
import type { JsonOption, Output } from '../output';
import { interruption } from '../signals';
import { complain, remark, say } from '../terminal';
import { ExportedLog } from './exported-log';
import { limitOf } from './row-tables';
import { runTrial, type Trial } from './trial';
import { differenceReport, historyReport, rowsReport } from './trial-reports';

interface TryOptions extends JsonOption {
  readonly from: string;
  readonly until?: string;
  readonly row?: string;
  readonly limit?: number;
  readonly watch?: boolean;
}

type Attempt = (
  load: () => ProjectionFile | Promise<ProjectionFile>,
  signal?: AbortSignal,
) => Promise<Trial>;

export async function tryProjection(file: string, options: TryOptions): Promise<void> {
  if (!statSync(file, { throwIfNoEntry: false })?.isFile())
    throw new Error(`${file} is not a file. Name the file that exports the projection.`);
  const { row, watch = false } = options;
  const until = await instantIn(options.until, 'end');
  const log = await ExportedLog.open(options.from, { keeps: watch });
  if (log.header.selection) remark('This export holds only a part of the log.');
  const attempt: Attempt = (load, signal) =>
    withOutputOnStderr(async () => {
      const loaded = await load();
      if ('error' in loaded) throw new Error(loaded.error);
      const { name } = loaded.projection.table;
      if (READ_MODELS.some((it) => it.name === name))
        remark(`A built-in projection is named ${name}, so a server refuses that for a new table.`);
      const trial = await runTrial(loaded, log, { until, row }, signal);
      if (log.damage) {
        complain(`${options.from} is damaged, so rows may be missing or wrong. ${log.damage}`);
        process.exitCode = 1;
      }
      return trial;
    });

  if (watch) return watchProjection(file, attempt, options);
  print(reportOf(await attempt(() => loadFile(file)), undefined, options), options);
}

async function watchProjection(file: string, attempt: Attempt, options: TryOptions): Promise<void> {
  const { signal } = interruption();
  const saves = new Wakeup();
  let load: (() => ProjectionFile) | undefined;
  let rows: readonly AnyRow[] | undefined;
  let current = abortScope(signal);
  const stop = await watchFile(file, (latest) => {
    load = latest;
    current.end();
    saves.notify();
  });
  try {
    for (let seen = 0; !signal.aborted;) {
      await saves.wait(seen, undefined, signal);
      if (!load || saves.count === seen) continue;
      seen = saves.count;
      current = abortScope(signal);
      try {
        const trial = await attempt(load, current.signal);
        // A script that reads JSON Lines gets the first rows in the same form as the later ones.
        print(reportOf(trial, rows ?? (options.json ? [] : undefined), options), options);
        rows = trial.rows;
      } catch (error) {
        if (current.signal.aborted) continue;
        complain(error);
      }
      remark(`Watching ${file}. Ctrl-C ends this.\n`);
    }
  } finally {
    await stop();
  }
}

function reportOf(
  trial: Trial,
  before: readonly AnyRow[] | undefined,
  options: TryOptions,
): Output {
  const limit = limitOf(options);
  if (options.row !== undefined) return historyReport(trial, options.row, limit);
  return before ? differenceReport(before, trial.rows, limit) : rowsReport(trial, limit);
}

function print(output: Output, { json, watch }: TryOptions): void {
  say(json ? JSON.stringify(output.json, null, watch ? undefined : 2) : output.text);
  if (output.warning) remark(output.warning);
}

/** Even what the user's code writes to `process.stdout` must not end up among the rows. */
async function withOutputOnStderr<Result>(work: () => Promise<Result>): Promise<Result> {
  const { stdout, stderr } = process;
  const write = stdout.write.bind(stdout);
  stdout.write = stderr.write.bind(stderr);
  try {
    return await work();
  } finally {
    stdout.write = write;
  }
}
