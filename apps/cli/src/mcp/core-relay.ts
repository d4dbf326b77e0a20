import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import { ApiError, Client, type Schemas } from '#libs/client';
import { DEVICE_TOOL_SCOPES, type Proposal, type Via } from '#libs/contracts';
import { callLine, coreResult } from '#libs/engine';
import { isUnauthorized, probe, type Connection } from '../connection';
import { ownToken } from '../device/own-token';
import { CONVERSING_SCOPES } from '../devices';
import { remark } from '../terminal';
import type { Progress } from './answers';
import type { GatewayOptions } from './options';

/** Whatever the gateway relays is untrusted, because a host's model wrote it. */
const TRUST = 'EXTERNAL_UNTRUSTED';
const RETRY_MS = 3000;
/** This is well within the time that hosts give a tool. */
const TIMEOUT_MS = 15_000;
const SCOPES = [...CONVERSING_SCOPES, ...Object.values(DEVICE_TOOL_SCOPES)];
const ENDINGS = ['run.completed', 'run.failed', 'run.cancelled'];
const WAITS = {
  APPROVAL: 'an approval',
  USER: 'an answer',
  HAND_OFF: 'the device to come online',
  CHILD_RUN: 'another agent',
};

/** Relays the gateway's requests to the core. It cannot resolve an approval or answer a question. */
export class CoreRelay {
  readonly via: Via;
  private identity: Promise<Client> | undefined;

  constructor(
    private readonly connection: Connection,
    private readonly options: GatewayOptions,
  ) {
    this.via = { name: options.name, id: randomBytes(8).toString('hex') };
  }

  /** The gateway signs in on first use, so that it also starts while the core is unreachable. */
  client(): Promise<Client> {
    return (this.identity ??= this.identify().catch((error: unknown) => {
      this.identity = undefined;
      throw error;
    }));
  }

  async devices(): Promise<object[]> {
    const devices = await (await this.client()).listDevices();
    return devices
      .filter(({ status }) => status === 'active')
      .map(({ capabilities, ...device }) => ({
        ...device,
        tools: capabilities.map((it) => ({ ...it, name: `device.${device.slug}.${it.name}` })),
      }));
  }

  /** Opening a session runs nothing, so after a failure the caller may try another route. */
  async openSession(subject: string, onDeviceOffline?: 'fail' | 'wait'): Promise<string> {
    const { via } = this;
    const title = `${via.name}: ${subject}`.slice(0, 200);
    const terms = { agent: 'direct', mode: 'ask', onDeviceOffline, via, title } as const;
    return (await (await this.client()).openSession(terms)).id;
  }

  /** Returns the run's id, which serves as the handle. */
  async submit(sessionId: string, call: Proposal): Promise<string> {
    const client = await this.client();
    const run = await client.submitMessage(sessionId, callLine(call), { trust: TRUST });
    return run.runId;
  }

  async follow(runId: string, signal: AbortSignal): Promise<Progress> {
    const client = await this.client();
    const run = await client.getRun(runId);
    if (!run.origin.via) throw new Error('This is not the handle of a request of an MCP host.');
    if (progressOf(run).result) return progressOf(run);
    const events = client.followSession(run.sessionId, { after: run.revision, signal });
    for await (const { type } of events) if (ENDINGS.includes(type)) break;
    return client.getRun(runId).then(progressOf, (error: unknown) => {
      if (signal.aborted) return progressOf(run);
      throw error;
    });
  }

  async download(runId: string, fileId: string): Promise<string> {
    const path = `/v1/runs/{id}/files/${encodeURIComponent(fileId)}`;
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const response = await (await this.client()).fetch('get', path, { id: runId, signal });
    return Buffer.from(await response.arrayBuffer()).toString('base64');
  }

  async send(text: string, to: string | undefined, causationId: string): Promise<Schemas['Note']> {
    const client = await this.client();
    const devices = to === undefined ? [] : await client.listDevices();
    const device =
      devices.find(({ id }) => id === to) ??
      devices.find(({ slug, status }) => slug === to && status === 'active');
    const target = device ? { deviceId: device.id } : { sessionId: to };
    const note = { content: text, trust: TRUST, via: this.via, causationId, ...target } as const;
    return client.sendNote(note).catch((error: unknown) => {
      throw error instanceof ApiError && error.status === 404
        ? new Error(`${JSON.stringify(to)} is neither a device nor a session.`)
        : error;
    });
  }

  private async identify(): Promise<Client> {
    const given = await this.connection.client();
    const me = await probe(given);
    const onEnrolled = (slug: string): void => {
      remark(`Enrolled this machine's MCP hosts as the device ${slug}.`);
    };
    const own = { name: `MCP on ${hostname().split('.')[0] ?? ''}`, scopes: SCOPES, onEnrolled };
    let token = await ownToken(this.connection.folder, given, me, own);
    if (!me.deviceId && this.options.enrollAgain && (await isRevoked(new Client(given.url, token))))
      token = await ownToken(this.connection.folder, given, me, { ...own, again: true });
    return new Client(given.url, token, { retryForMs: RETRY_MS, timeoutMs: TIMEOUT_MS });
  }
}

function isRevoked(client: Client): Promise<boolean> {
  return client.me().then(() => false, isUnauthorized);
}

function progressOf({ id, status, suspension, failure, calls: [call] }: Schemas['Run']): Progress {
  const known = { handle: id, route: 'core', tool: call?.tool } as const;
  if (call?.outcome) return { ...known, result: { ...call, outcome: call.outcome } };
  if (!['COMPLETED', 'FAILED', 'CANCELLED'].includes(status))
    return { ...known, waitingFor: suspension ? WAITS[suspension.kind] : 'the result' };
  const reason = failure?.detail ?? 'The run ended before the call was made.';
  return { ...known, result: coreResult('cancelled', 'run.ended', reason) };
}
