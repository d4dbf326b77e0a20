/** Undoes start-up in reverse order, however far it came. One failing step does not stop the rest. */
export class Teardown {
  private readonly steps: (() => unknown)[] = [];

  constructor(private readonly report: (error: unknown) => void) {}

  add(step: () => unknown): void {
    this.steps.push(step);
  }

  async run(): Promise<void> {
    for (const step of this.steps.splice(0).reverse()) {
      try {
        await step();
      } catch (error) {
        this.report(error);
      }
    }
  }
}
