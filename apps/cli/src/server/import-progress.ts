import { BRIEF_MS, PhaseBars } from '../progress';

/** Shows how far an import has come, and stops it there if it was interrupted. */
export class ImportProgress {
  private readonly events = new PhaseBars('events', BRIEF_MS);
  private readonly artifacts = new PhaseBars('artifacts', BRIEF_MS);

  constructor(private readonly signal: AbortSignal) {}

  readonly ofEvents = (phase: string, done: number, total?: number): void => {
    this.assertWanted();
    this.artifacts.stop();
    if (done % 100 === 0 || done === total || phase === 'copying')
      this.events.show(phase, done, total);
  };

  ofArtifacts(phase: string, done: number, total?: number): void {
    this.assertWanted();
    this.events.stop();
    this.artifacts.show(phase, done, total);
  }

  readonly stop = (): void => {
    this.events.stop();
    this.artifacts.stop();
  };

  private assertWanted(): void {
    if (this.signal.aborted) throw new Error('Stopped. Run the same command again to resume.');
  }
}
