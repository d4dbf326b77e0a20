/**
 * Carries a process's requests to a server. The work is one step and its answer another, so the
 * process can die between the two, and a request that it has sent is carried out all the same.
 */
export class Connection {
  isCut = false;
  /** This many requests have failed because the connection was cut. */
  refusals = 0;

  constructor(
    private readonly world,
    readonly client,
    private readonly server,
  ) {}

  /** `unavailable` makes the error with which the caller's port reports an outage. */
  request(work, unavailable?, delayMs = this.world.random.latency()) {
    const { random } = this.world;
    return new Promise((resolve, reject) => {
      const answer = (settle, value) => this.client.after(random.latency(), () => settle(value));
      this.server.after(delayMs, () => {
        if (this.isCut) {
          this.refusals += 1;
          return answer(reject, unavailable());
        }
        try {
          return answer(resolve, work());
        } catch (error) {
          return answer(reject, error);
        }
      });
    });
  }

  notify(listener) {
    if (!this.isCut) this.client.after(this.world.random.latency(), listener);
  }
}
