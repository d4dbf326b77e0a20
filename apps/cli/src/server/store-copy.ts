import { existsSync } from 'node:fs';
import path from 'node:path';
import { Presets, SingleBar } from 'cli-progress';
import {
  StoreUnavailable,
  copyLog,
  type CopyPhase,
  type CopyReport,
  type EventStore,
} from '#libs/event-store';
import type { Log } from '#libs/logging';
import {
  BadSetting,
  DataFolder,
  checkedPrefix,
  isEventStoreUrl,
  type Settings,
} from '#libs/settings';
import { Opener } from './storage';
import type { Teardown } from './teardown';

const RESUME = 'Run the same command again to resume.';

export interface CopyOptions {
  readonly from?: string;
  readonly to: string;
  readonly fromPrefix?: string;
  readonly toPrefix?: string;
}

export async function copyStore(
  settings: Settings,
  options: CopyOptions,
  signal: AbortSignal,
  log: Log,
  teardown: Teardown,
): Promise<CopyReport> {
  const open = new Opener(log, teardown);
  const storeAt = async (
    address: string,
    flag: '--from' | '--to',
    prefix = settings.streamPrefix,
  ): Promise<EventStore> => {
    if (isEventStoreUrl(address))
      return open.eventStoreDb(address, checkedPrefix(`${flag}-prefix`, prefix), flag);
    if (/^postgres(ql)?:\/\//.test(address))
      return open.postgresStore(await open.database(address, flag));
    const embedded = /^embedded(?::(.+))?$/.exec(address);
    if (!embedded)
      throw new BadSetting(
        `${flag} must be embedded, embedded:<data folder>, or a postgres://, esdb:// or kurrentdb:// URL.`,
      );
    const folder = embedded[1] ? new DataFolder(path.resolve(embedded[1])) : settings.dataFolder;
    if (flag === '--from' && !existsSync(folder.pathOf('postgres'))) {
      throw new BadSetting(`There is no embedded database in ${folder.path}.`);
    }
    return open.postgresStore(await open.embedded(folder));
  };

  const from = options.from ?? settings.eventStoreUrl ?? settings.databaseUrl ?? 'embedded';
  const source = await storeAt(from, '--from', options.fromPrefix);
  const target = await storeAt(options.to, '--to', options.toPrefix);
  const bars = new PhaseBars();
  try {
    return await copyLog(source, target, (phase, done, total) => {
      if (signal.aborted) throw new Error(`Stopped. ${RESUME}`);
      bars.show(phase, done, total);
    });
  } catch (error) {
    throw error instanceof StoreUnavailable
      ? new Error(`${error.message.replace(/\.?\s*$/, '.')} ${RESUME}`)
      : error;
  } finally {
    bars.stop();
  }
}

/** A bar for each phase, on standard error. Where that is no terminal, a line every few seconds. */
class PhaseBars {
  private current: { phase: CopyPhase; bar: SingleBar } | undefined;

  show(phase: CopyPhase, done: number, total: number | undefined): void {
    if (this.current?.phase !== phase) {
      this.stop();
      const figures =
        total === undefined
          ? '{value} events'
          : '{bar} {value}/{total} events, {eta_formatted} left';
      const options = {
        format: `${phase.padEnd(9)} ${figures}`,
        noTTYOutput: true,
        notTTYSchedule: 5000,
        etaBuffer: 2000,
      };
      this.current = { phase, bar: new SingleBar(options, Presets.shades_classic) };
      this.current.bar.start(total ?? Number.MAX_SAFE_INTEGER, done);
    }
    this.current.bar.update(done);
  }

  stop(): void {
    this.current?.bar.stop();
  }
}
