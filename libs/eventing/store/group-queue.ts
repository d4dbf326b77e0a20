import { setImmediate, setTimeout } from 'node:timers/promises';

/** After a group this large we wait for more requests, because each statement has a fixed cost. */
const BUSY_GROUP = 3;
const LINGER_MS = 1;

export interface Waiting<Request, Answer> {
  readonly request: Request;
  readonly resolve: (answer: Answer) => void;
  readonly reject: (error: unknown) => void;
}

/** Keeps one statement in flight. The requests that arrive meanwhile go together in the next. */
export abstract class GroupQueue<Request, Answer> {
  protected waiting: Waiting<Request, Answer>[] = [];
  private isFlushing = false;

  protected abstract takeGroup(): Waiting<Request, Answer>[];

  /** An error fails the waiting requests too, since they would run into the same outage. */
  protected abstract send(group: readonly Waiting<Request, Answer>[]): Promise<void>;

  submit(request: Request): Promise<Answer> {
    return new Promise((resolve, reject) => {
      this.waiting.push({ request, resolve, reject });
      if (!this.isFlushing) void this.flush();
    });
  }

  private async flush(): Promise<void> {
    this.isFlushing = true;
    for (let group: Waiting<Request, Answer>[] = []; this.waiting.length > 0;) {
      // The wait lets callers who were woken together go together.
      await (group.length >= BUSY_GROUP ? setTimeout(LINGER_MS) : setImmediate());
      group = this.takeGroup();
      await this.send(group).catch((error: unknown) => {
        for (const { reject } of [...group, ...this.waiting.splice(0)]) reject(error);
      });
    }
    this.isFlushing = false;
  }
}
