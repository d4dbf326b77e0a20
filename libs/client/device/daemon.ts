import type { CoreFrame } from '#libs/contracts';
import { CloseCode } from '#libs/contracts/vocabulary';
import {
  Background,
  atMost,
  backoff,
  pause,
  abortScope,
  type Wakeup,
} from '#libs/platform/concurrency';
import { messageOf } from '../errors';
import { CallRunner } from './call-runner';
import type { Journal } from './journal';
import { Link, type Closure } from './link';
import type { LocalTool } from './local-tool';
import type { Platform } from './platform';

const PRUNE_MS = 10 * 60 * 1000;
const DEFAULT_GRACE_SECONDS = 30;
const RETRY_REFUSED_MS = 60_000;
const DRAIN_MS = 3000;
const MAX_UNSETTLED = 500;

/** The core has closed the link for a reason that reconnecting cannot fix. */
export class Rejected extends Error {
  constructor(
    readonly code: number,
    reason: string,
  ) {
    super(reason);
  }

  get isFinalForToken(): boolean {
    return this.code === CloseCode.badToken || this.code === CloseCode.revoked;
  }
}

interface DaemonOptions {
  readonly url: string;
  readonly token: string;
  readonly platform: Platform;
  readonly toolbox: { readonly tools: readonly LocalTool[]; readonly changes: Wakeup };
  readonly journal: Journal;
  readonly report: (message: string) => void;
  readonly isRefusalFinal?: boolean;
  /** `delegation` means that the core suggests asking for one. */
  readonly onLink?: (change: 'attached' | 'detached' | 'delegation') => void;
  readonly onAttached?: (tools: readonly LocalTool[]) => void;
}

/** Keeps this machine attached to the core, and runs the calls that it is sent. */
export class Daemon {
  private readonly calls: CallRunner;
  private readonly serving: Background;
  private readonly pruning: Background;
  private link: Link | undefined;
  private graceSeconds = DEFAULT_GRACE_SECONDS;
  private grace: ReturnType<typeof setTimeout> | undefined;

  constructor(private readonly options: DaemonOptions) {
    const { journal, platform, report } = options;
    const onError = (error: unknown): void => {
      report(messageOf(error));
    };
    this.calls = new CallRunner(journal, platform, report);
    this.serving = new Background(onError);
    this.pruning = new Background(onError);
  }

  /** Reconnects until the signal aborts, or the core rejects the device. */
  async run(signal: AbortSignal): Promise<void> {
    const prune = (): Promise<void> => this.options.journal.prune(new Date());
    this.pruning.run(prune);
    await this.pruning.idle();
    this.pruning.repeat((stopping) => pause(PRUNE_MS, stopping).then(prune));
    try {
      await this.stayAttached(signal);
      await atMost(DRAIN_MS, this.serving.idle());
    } finally {
      clearTimeout(this.grace);
      this.calls.abort('the device was stopped or cut off');
      await atMost(DRAIN_MS, Promise.all([this.serving.idle(), this.pruning.stop()]));
    }
  }

  private async stayAttached(signal: AbortSignal): Promise<void> {
    const { toolbox, report } = this.options;
    let reported = '';
    for (let failures = 0; !signal.aborted; failures += 1) {
      // A hello that was never answered may yet arrive, and replace our own next link.
      const mayHaveStrayHello = this.link?.stage === 'greeted';
      const seen = toolbox.changes.count;
      const { code, reason, wasAttached } = await this.serveLink(signal);
      const rejection = new Rejected(code, reason);
      if (rejection.isFinalForToken || (code === CloseCode.replaced && !mayHaveStrayHello))
        throw rejection;

      if (wasAttached) [failures, reported] = [0, ''];
      const isRefused = code === CloseCode.badFrame && !wasAttached;
      if (isRefused && this.options.isRefusalFinal) throw rejection;
      const message = isRefused
        ? `Not attached: the core refused the registration. ${reason}`
        : `Not attached (${reason}). Trying again.`;
      if (code !== 1000 && message !== reported) report((reported = message));
      if (isRefused) await toolbox.changes.wait(seen, RETRY_REFUSED_MS, signal);
      else await pause(backoff(failures, 250, 4000), signal);
    }
  }

  /** Serves one link until it ends. Only a hello registers tools, so a change of them ends the link. */
  private async serveLink(signal: AbortSignal): Promise<Closure & { wasAttached: boolean }> {
    const { platform, url, token, toolbox, journal } = this.options;
    const [tools, seen] = [toolbox.tools, toolbox.changes.count];
    const unsettled = [...journal.unsettled].slice(-MAX_UNSETTLED);
    const hello = {
      type: 'hello',
      token,
      tools: tools.map(({ offer }) => offer),
      unsettled,
    } as const;
    const link: Link = new Link(platform, url, hello, (frame) => {
      this.serving.run(() => this.serve(frame, link, tools));
    });
    this.link = link;

    const scope = abortScope(signal);
    void toolbox.changes.wait(seen, undefined, scope.signal).then(link.leave);
    const closure = await link.closed.finally(scope.end);
    const wasAttached = link.stage === 'attached';
    if (wasAttached) {
      this.options.onLink?.('detached');
      this.grace = setTimeout(() => {
        this.calls.abort(`its link was lost for ${this.graceSeconds} s`);
      }, this.graceSeconds * 1000);
    }
    return { ...closure, wasAttached };
  }

  private async serve(frame: CoreFrame, link: Link, tools: readonly LocalTool[]): Promise<void> {
    switch (frame.type) {
      case 'ready':
        clearTimeout(this.grace);
        this.graceSeconds = frame.graceSeconds ?? DEFAULT_GRACE_SECONDS;
        this.options.onLink?.('attached');
        try {
          if (frame.at) await this.options.journal.start(frame.at);
        } finally {
          this.options.onAttached?.(tools);
        }
        return;
      case 'delegation':
        this.options.onLink?.('delegation');
        return;
      case 'call': {
        const { callId } = frame;
        const result = await this.calls.answer({
          call: frame,
          tool: tools.find(({ offer }) => offer.name === frame.tool),
          linkEpoch: link.epoch,
          confirm: (unstartedOn) => link.confirmations.ask(callId, unstartedOn),
          // The call may outlive this link.
          progress: (text) => {
            if (this.link?.stage === 'attached') this.link.send({ type: 'progress', callId, text });
          },
        });
        if (result) link.send(result);
        return;
      }
      case 'confirmation':
        link.confirmations.answer(frame.callId, frame.remainingMs);
        return;
      case 'inquiry':
      case 'cancel': {
        const lateResult = await this.calls.cancel(frame.callId);
        if (lateResult) link.send(lateResult);
        return;
      }
      case 'ack':
        return this.calls.acknowledge(frame.callId);
    }
  }
}
