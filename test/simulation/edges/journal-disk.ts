/** Stores a device's journal in a map that outlives the device's processes. */
export class JournalDisk {
  constructor(
    private readonly files: Map<string, string>,
    private readonly connection,
  ) {}

  create(key, text) {
    return this.connection.request(() => !this.files.has(key) && !!this.files.set(key, text));
  }

  read(key) {
    return this.connection.request(() => this.files.get(key));
  }

  write(key, text) {
    return this.connection.request(() => void this.files.set(key, text));
  }

  remove(key) {
    return this.connection.request(() => void this.files.delete(key));
  }

  async *all() {
    yield* await this.connection.request(() => [...this.files.values()]);
  }
}
