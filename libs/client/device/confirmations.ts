import type { ConfirmFrame } from '#libs/contracts';

/** A confirmation that took longer may have waited in the socket while this process was frozen. */
const FRESH_MS = 1000;

export class Confirmations {
  private readonly awaited = new Map<string, (remainingMs: number) => void>();
  private isClosed = false;

  constructor(private readonly send: (frame: ConfirmFrame) => void) {}

  /** Returns the milliseconds that the call has left, or 0 if it must not start. */
  async ask(callId: string, unstartedOn?: number[]): Promise<number> {
    // The bound doubles, so that the calls of a link which is merely slow start too.
    for (let freshMs = FRESH_MS; !this.isClosed; freshMs *= 2) {
      // The wall clock, unlike the monotonic one, goes on while the machine sleeps.
      const askedAt = Date.now();
      const remainingMs = await new Promise<number>((resolve) => {
        this.awaited.set(callId, resolve);
        this.send({ type: 'confirm', callId, unstartedOn });
      });
      if (remainingMs === 0 || Math.abs(Date.now() - askedAt) <= freshMs) return remainingMs;
    }
    return 0;
  }

  answer(callId: string, remainingMs: number): void {
    this.awaited.get(callId)?.(remainingMs);
    this.awaited.delete(callId);
  }

  close(): void {
    this.isClosed = true;
    for (const callId of this.awaited.keys()) this.answer(callId, 0);
  }
}
