import { Presets, SingleBar } from 'cli-progress';

export const BRIEF_MS = 2000;

const OPTIONS = { noTTYOutput: true, notTTYSchedule: 5000 };

/**
 * Shows a progress bar for each phase on standard error, or a line every few seconds without a
 * terminal.
 */
export class PhaseBars {
  private current: { phase: string; bar: SingleBar; began: number; before: number } | undefined;

  private readonly createdAt = Date.now();

  /** Work that ends within `quietMs` shows nothing, which keeps a nightly job's mail short. */
  constructor(
    private readonly unit = 'events',
    private readonly quietMs = 0,
  ) {}

  /** Without a `total` there is only a count. */
  show(phase: string, done: number, total?: number): void {
    if (Date.now() - this.createdAt < this.quietMs) return;
    if (this.current?.phase !== phase) {
      this.stop();
      const figures =
        total === undefined
          ? `${this.unit}: {value}`
          : `{bar} {percentage}%, ${this.unit}: {value}, {rate}/s, {left} left`;
      const bar = new SingleBar(
        { ...OPTIONS, format: `${phase.padEnd(10)} ${figures}` },
        Presets.shades_classic,
      );
      this.current = { phase, bar, began: Date.now(), before: done };
      bar.start(total ?? Number.MAX_SAFE_INTEGER, done, { rate: '…', left: '…' });
    }
    const { bar, began, before } = this.current;
    if (total !== undefined) bar.setTotal(total);
    const rate = ((done - before) * 1000) / (Date.now() - began);
    const seconds = Math.ceil(((total ?? done) - done) / rate);
    const left = seconds < 120 ? `${seconds} s` : `${Math.round(seconds / 60)} min`;
    bar.update(done, rate > 0 && rate < Infinity ? { rate: Math.round(rate), left } : {});
  }

  /** Shows work that knows the share of the log that it has read, but not the number of events. */
  showShare(phase: string, done: number, share: number): void {
    this.show(phase, done, share > 0 ? Math.round(done / share) : Number.MAX_SAFE_INTEGER);
  }

  readonly stop = (): void => {
    this.current?.bar.stop();
    this.current = undefined;
  };
}
