import { isTransient, type ApiError } from '#libs/client';
import type { Proposal } from '#libs/contracts';
import { isLocalId } from '#libs/engine';
import { pause, abortScope } from '#libs/platform/concurrency';
import { messageOf } from '#libs/platform/logging';
import { isUnauthorized, probe, type Connection } from '../connection';
import { answerOf, type Answer, type Progress } from './answers';
import { CoreRelay } from './core-relay';
import { LocalRelay } from './local-relay';
import type { GatewayOptions } from './options';

const RETRY_MS = 1000;
const PROGRESS_MS = 3000;
const LONGEST_WAIT_SECONDS = 86_400;

export interface Waiting {
  readonly signal: AbortSignal;
  readonly progress: (text: string) => void;
}

/** Routes each request, and waits for it. The state of a handle is only in the log or the trail. */
export class Requests {
  readonly core: CoreRelay;
  readonly local: LocalRelay;
  private refusal: ApiError | undefined;

  constructor(
    connection: Connection,
    private readonly options: GatewayOptions,
  ) {
    this.core = new CoreRelay(connection, options);
    this.local = new LocalRelay(connection, options.device);
  }

  /**
   * Falls back to this device only if the core is unreachable. Once the core has refused the
   * gateway's token, that refusal stands even when the core is gone.
   */
  async byRoute<T>(atCore: () => Promise<T>, here: () => Promise<T>): Promise<T> {
    const { route } = this.options;
    if (route === 'local') return here();
    try {
      if (route === 'fallback') await probe(await this.core.client());
      return await atCore();
    } catch (error) {
      if (isUnauthorized(error)) this.refusal = error;
      if (this.refusal || !isTransient(error)) throw this.refusal ?? error;
      if (route === 'fallback') return here();
      const advice =
        "A gateway that is started with --route fallback uses this machine's own tools then.";
      throw new Error(`${messageOf(error)} ${advice}`, { cause: error });
    }
  }

  async atCore<T>(work: () => Promise<T>): Promise<T> {
    if (this.options.route === 'local')
      throw new Error('This needs the core, and this gateway was started with --route local.');
    return work().catch((error: unknown) => {
      throw isTransient(error)
        ? new Error(`This needs the core, and may or may not have reached it. ${messageOf(error)}`)
        : error;
    });
  }

  /** Returns the run's id. */
  async callDevice(call: Proposal, onDeviceOffline: 'fail' | 'wait' | undefined): Promise<string> {
    const sessionId = await this.byRoute<string | null>(
      () => this.core.openSession(call.tool, onDeviceOffline),
      () => Promise.resolve(null),
    );
    return sessionId === null
      ? this.local.begin(call, this.core.via)
      : this.core.submit(sessionId, call);
  }

  ask(title: string, call: Proposal): Promise<string> {
    return this.atCore(async () => this.core.submit(await this.core.openSession(title), call));
  }

  /** Returns `pending` once the time in --wait has passed, even if the core was lost meanwhile. */
  async wait(handle: string, { signal: outer, progress }: Waiting, tool?: string): Promise<Answer> {
    const waitMs = Math.min(this.options.wait, LONGEST_WAIT_SECONDS) * 1000;
    const { signal, end } = abortScope(outer, waitMs);
    const report = (): void => {
      progress(`Waiting. The handle is ${handle}.`);
    };
    const reporting = setInterval(report, PROGRESS_MS);
    report();
    try {
      return answerOf(await this.follow(handle, signal, tool));
    } finally {
      clearInterval(reporting);
      end();
    }
  }

  /** Returns the base64 of a file from the request's call. Only the core keeps such files. */
  async download(handle: string, fileId: string): Promise<string> {
    const place = await this.placeOf(handle, AbortSignal.abort());
    if (!('coreRunId' in place)) throw new Error('The call ran without the core.');
    return this.core.download(place.coreRunId, fileId);
  }

  async cancel(handle: string): Promise<void> {
    if (isLocalId(handle)) await this.local.cancel(handle);
    else await (await this.core.client()).cancelRun(handle);
  }

  private async placeOf(handle: string, signal: AbortSignal): ReturnType<LocalRelay['follow']> {
    return isLocalId(handle) ? this.local.follow(handle, signal) : { coreRunId: handle };
  }

  private async follow(handle: string, signal: AbortSignal, tool?: string): Promise<Progress> {
    const here = await this.placeOf(handle, signal);
    if (!('coreRunId' in here)) return here;
    if (!here.coreRunId.startsWith('run_')) throw new Error('This is not a handle.');
    if (this.options.route === 'local')
      throw new Error(
        `The call was handed to the core as ${here.coreRunId}, but this gateway was started with --route local.`,
      );
    while (!signal.aborted) {
      try {
        const progress = await this.core.follow(here.coreRunId, signal);
        return { ...progress, handle, tool: progress.tool ?? tool };
      } catch (error) {
        if (!isTransient(error)) throw error;
        await pause(RETRY_MS, signal);
      }
    }
    return { handle, tool, route: 'core', waitingFor: 'the core, which is out of reach' };
  }
}
