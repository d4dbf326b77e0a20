import { DatabaseUnavailable } from '#libs/eventing';

const unavailable = () => new DatabaseUnavailable('the connection is cut');

/** Stands in for a node's `Database`. Drafts, which are best effort, never reach another node. */
export class DatabaseClient {
  readonly notifications = { listen: () => () => undefined, notify: async () => undefined };

  constructor(
    private readonly server,
    private readonly connection,
  ) {}

  query(text, values = []) {
    return this.connection.request(() => this.server.execute(text, values), unavailable);
  }

  /** Resolves once the read models hold every event that was stored before the call. */
  async projected() {
    const { server, connection } = this;
    const head = await connection.request(() => server.log.head, unavailable);
    await new Promise((resolve) =>
      server.whenProjected(head, () => connection.client.after(0, resolve)),
    );
  }
}

/** Stands in for a node's `Reader`. All tables move together, and no projection ever stops. */
export class TableReader {
  constructor(private readonly database: DatabaseClient) {}

  caughtUp() {
    return this.database.projected();
  }

  async currentAmong(tables) {
    await this.caughtUp();
    return tables;
  }

  async query(_tables, text, values) {
    await this.caughtUp();
    return this.database.query(text, values);
  }

  async ids(tables, text, values) {
    return (await this.query(tables, text, values)).map(({ id }) => id);
  }
}
