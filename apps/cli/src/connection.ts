import { ApiError, Client, type Schemas } from '#libs/client';
import {
  BadSetting,
  DataFolder,
  Environment,
  OWNER_TOKEN_FILE,
  SERVER_URL_FILE,
  isLoopback,
  readPort,
} from '#libs/settings/environment';
import { PROGRAM } from './terminal';

const PROBE_MS = 5000;
const LOGIN_FILE = 'login.json';

interface Login {
  readonly url: string;
  readonly token: string;
}

export class Connection {
  readonly folder: DataFolder;

  constructor(readonly environment = new Environment()) {
    environment.checkNames();
    this.folder = DataFolder.of(environment);
  }

  async url(): Promise<string> {
    return (
      this.environment.baseUrl('THROUGHLINE_URL') ?? (await this.login())?.url ?? this.localUrl()
    );
  }

  /** A stored token is sent only to the server that it is for, or to this machine. */
  async token(): Promise<string> {
    const given = this.environment.text('THROUGHLINE_TOKEN')?.trim();
    if (given) return given;
    const [url, stored, local] = await Promise.all([this.url(), this.login(), this.localUrl()]);
    if (stored && (stored.url === url || (isLoopback(stored.url) && isLoopback(url))))
      return stored.token;
    const owner =
      url === local || isLoopback(url) ? await this.folder.read(OWNER_TOKEN_FILE) : undefined;
    if (owner) return owner;
    throw new BadSetting(
      `There is no token for ${url}. Start the server on this machine, run "${PROGRAM} login <link>", or set THROUGHLINE_TOKEN.`,
    );
  }

  /** The client does not retry by default, so that a command reports an unreachable server at once. */
  async client(retryForMs = 0): Promise<Client> {
    return new Client(await this.url(), await this.token(), { retryForMs });
  }

  async assertReachable(): Promise<void> {
    await new Client(await this.url(), undefined, { retryForMs: 0 }).request('get', '/health/live');
  }

  /** Tells whether the commands talk to the server that this machine's settings would start. */
  async isToOwnServer(): Promise<boolean> {
    return this.environment.text('THROUGHLINE_URL') === undefined && !(await this.login());
  }

  async saveLogin(saved: Login): Promise<void> {
    await this.folder.write(LOGIN_FILE, JSON.stringify(saved));
  }

  async forgetLogin(): Promise<boolean> {
    const existed = (await this.folder.read(LOGIN_FILE)) !== undefined;
    await this.folder.remove(LOGIN_FILE);
    return existed;
  }

  private async localUrl(): Promise<string> {
    return (
      (await this.folder.read(SERVER_URL_FILE)) ?? `http://127.0.0.1:${readPort(this.environment)}`
    );
  }

  private async login(): Promise<Login | undefined> {
    const text = await this.folder.read(LOGIN_FILE);
    if (text === undefined) return undefined;
    try {
      const { url, token } = JSON.parse(text) as Partial<Record<keyof Login, unknown>>;
      if (typeof url === 'string' && typeof token === 'string') return { url, token };
    } catch {
      // Text that is not JSON gets the same advice as JSON of the wrong shape.
    }
    throw new BadSetting(
      `${this.folder.pathOf(LOGIN_FILE)} is damaged. Run "${PROGRAM} logout", and log in again.`,
    );
  }
}

export function isUnauthorized(error: unknown): error is ApiError & { status: 401 } {
  return error instanceof ApiError && error.status === 401;
}

export function connect(): Promise<Client> {
  return new Connection().client();
}

/** Asks who the client is. The timeout is short, because a lost network often just stays silent. */
export function probe({ url, token }: Client): Promise<Schemas['Me']> {
  return new Client(url, token, { retryForMs: 0, timeoutMs: PROBE_MS }).me();
}
