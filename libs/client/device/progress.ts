const TICK_MS = 250;
const FIRST_SILENCE_MS = 2000;
const LATER_SILENCE_MS = 10_000;
const MAX_LENGTH = 1000;

/** Sends a tool's latest progress a few times a second, and reports for a tool that stays silent. */
export class ProgressReporter {
  private latest: string | undefined;
  private readonly ticker: ReturnType<typeof setInterval>;

  constructor(send: (text: string) => void) {
    const startedAt = Date.now();
    let remindAt = startedAt + FIRST_SILENCE_MS;
    this.ticker = setInterval(() => {
      const now = Date.now();
      if (this.latest === undefined && now < remindAt) return;
      send(this.latest ?? `Still running after ${Math.round((now - startedAt) / 1000)} s.`);
      this.latest = undefined;
      remindAt = now + LATER_SILENCE_MS;
    }, TICK_MS);
  }

  readonly update = (text: string): void => {
    this.latest = text.slice(0, MAX_LENGTH);
  };

  end(): void {
    clearInterval(this.ticker);
  }
}
