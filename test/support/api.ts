import { setTimeout as sleep } from 'node:timers/promises';
import { SCOPES } from '#libs/contracts/vocabulary';
import { EventReader } from './event-reader';
import { FakeDevice } from './fake-device';
import { assertDocumented } from './openapi';
import { until } from './until';

/** A run seldom rests sooner than this, so an earlier look at it would be wasted. */
const FIRST_LOOK_MS = 30;
const WAITING = ['WAITING_FOR_APPROVAL', 'WAITING_FOR_USER'];
const FINISHED = ['COMPLETED', 'FAILED', 'CANCELLED'];

export const ALL_SCOPES = [...SCOPES];

export function without(...scopes) {
  return ALL_SCOPES.filter((scope) => !scopes.includes(scope));
}

export function call(tool, args = {}) {
  return `/call ${tool} ${JSON.stringify(args)}`;
}

/** Plain HTTP as one credential. Every answer is checked against the server's OpenAPI document. */
export class Api {
  constructor(
    readonly url,
    readonly token,
  ) {}

  /** The same credential, at another node. */
  at({ url }) {
    return Object.assign(new Api(url, this.token), this, { url });
  }

  /** A string or buffer is sent as it is. */
  async request(method, path, body = undefined, headers = {}) {
    const isRaw = body === undefined || typeof body === 'string' || Buffer.isBuffer(body);
    const response = await globalThis.ofWorker.request(this.url + path, {
      method,
      body: isRaw ? body : JSON.stringify(body),
      headers: {
        ...(this.token && { authorization: `Bearer ${this.token}` }),
        ...(body !== undefined && { 'content-type': 'application/json' }),
        ...headers,
      },
    });
    const text = await response.body.text();
    const answer = {
      status: response.statusCode,
      headers: new Headers(response.headers),
      body: response.statusCode === 204 ? undefined : JSON.parse(text),
    };
    await assertDocumented(this.url, method, path, answer);
    return answer;
  }

  get(path, headers = {}) {
    return this.request('GET', path, undefined, headers);
  }

  post(path, body = undefined, headers = {}) {
    return this.request('POST', path, body, headers);
  }

  put(path, body) {
    return this.request('PUT', path, body);
  }

  patch(path, body) {
    return this.request('PATCH', path, body);
  }

  async expect(status, method, path, body = undefined) {
    const answer = await this.request(method, path, body);
    if (answer.status !== status)
      throw new Error(`${method} ${path}: ${JSON.stringify(answer.body)}`);
    return answer.body;
  }

  read(path) {
    return this.expect(200, 'GET', path);
  }

  async all(path, limit = 200) {
    const items = [];
    for (let cursor = ''; cursor !== null;) {
      const page = await this.read(
        `${path}${path.includes('?') ? '&' : '?'}limit=${limit}${cursor && `&cursor=${cursor}`}`,
      );
      items.push(...page.items);
      cursor = page.nextCursor;
    }
    return items;
  }

  stream(name) {
    return this.all(`/v1/audit/streams/${name}`);
  }

  async newDevice(name, scopes = ALL_SCOPES, more = {}) {
    const { token, ...device } = await this.expect(201, 'POST', '/v1/devices', {
      name,
      kind: 'laptop',
      scopes,
      ...more,
    });
    return Object.assign(new Api(this.url, token), device);
  }

  setScopes({ id }, scopes) {
    return this.expect(200, 'PUT', `/v1/devices/${id}/scopes`, { scopes });
  }

  revoke({ id }) {
    return this.expect(200, 'POST', `/v1/devices/${id}/revoke`);
  }

  presenceBecomes({ id }, presence) {
    return until(async () => (await this.read(`/v1/devices/${id}`)).presence === presence);
  }

  publish(name, agent = {}) {
    return this.expect(200, 'PUT', `/v1/agents/${name}`, agent);
  }

  attach(tools = undefined, answer = undefined) {
    return FakeDevice.attach(this, tools, answer);
  }

  openSession(body = {}) {
    return this.expect(201, 'POST', '/v1/sessions', body);
  }

  follow({ id }, lastEventId = undefined) {
    return EventReader.open(this, `/v1/sessions/${id}/events`, lastEventId);
  }

  async submit({ id }, content, trust = undefined) {
    return (await this.expect(202, 'POST', `/v1/sessions/${id}/messages`, { content, trust }))
      .runId;
  }

  async steer({ id }, content, more = {}) {
    const body = { content, whenBusy: 'steer', ...more };
    return (await this.expect(202, 'POST', `/v1/sessions/${id}/messages`, body)).runId;
  }

  fork({ id }, body = {}) {
    return this.expect(201, 'POST', `/v1/sessions/${id}/fork`, body);
  }

  /** Waits until the run is in one of the statuses, and returns it. */
  runBecomes(runId, ...statuses) {
    let run;
    return until(
      async () => statuses.includes((run = await this.read(`/v1/runs/${runId}`)).status) && run,
      () => `${statuses.join(' or ')}: ${JSON.stringify(run).slice(0, 2000)}`,
    );
  }

  finished(runId) {
    return this.runBecomes(runId, ...FINISHED);
  }

  /** Sends a message, and returns its run once that waits or has finished. */
  async say(session, content, trust = undefined) {
    const runId = await this.submit(session, content, trust);
    await sleep(FIRST_LOOK_MS);
    return this.runBecomes(runId, ...WAITING, ...FINISHED);
  }

  async lastMessage({ id }) {
    return (await this.all(`/v1/sessions/${id}/messages`)).at(-1);
  }

  resolve(approvalId, decision, reason = undefined) {
    return this.post(`/v1/approvals/${approvalId}/resolve`, { decision, reason });
  }

  approve({ suspension }) {
    return this.expect(200, 'POST', `/v1/approvals/${suspension.approvalId}/resolve`, {
      decision: 'approve',
    });
  }
}

/** Matches an answer that is this problem. */
export function problem(status, code, detail = /./) {
  return { status, body: { status, code, detail: expect.stringMatching(detail) } };
}
