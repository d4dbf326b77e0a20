/** Runs tasks that share a key one after another, and all others side by side. */
export class KeyedMutex {
  private readonly tails = new Map<string, Promise<void>>();

  get size(): number {
    return this.tails.size;
  }

  keys(): string[] {
    return [...this.tails.keys()];
  }

  run<T>(key: string, task: () => Promise<T>): Promise<T> {
    const result = this.tails.get(key)?.then(task) ?? task();
    const leave = (): void => {
      if (this.tails.get(key) === tail) this.tails.delete(key);
    };
    const tail = result.then(leave, leave);
    this.tails.set(key, tail);
    return result;
  }
}
