import { ownTimeZone, type Change } from '#libs/contracts/vocabulary';
import { readLog, type LogQuery } from './audit-feed';
import { reconnecting, type Reconnecting } from './frames';
import type { PathFor, Query, Schemas } from './routes';
import { followSession, type FollowOptions, type SessionItem } from './session-stream';
import { Transport, randomKey, type FileContent } from './transport';

interface Keyed {
  /** The default is a random key. Give your own to be safe across restarts of your program too. */
  readonly idempotencyKey?: string;
}

interface UploadOptions extends Query<'post', '/v1/artifacts'> {
  /** With the same key, a repeat of the upload is stored once. */
  readonly idempotencyKey?: string;
  /** The default is the type of a `Blob`, or else what the name suggests. */
  readonly mediaType?: string;
  readonly signal?: AbortSignal;
}

type Filter<P extends PathFor<'get'>> = Omit<Query<'get', P>, 'cursor'>;

/** Offers the REST API as typed calls. A list is read to its end. `request` reaches any other route. */
export class Client extends Transport {
  me(): Promise<Schemas['Me']> {
    return this.request('get', '/v1/me');
  }

  listKeys(): Promise<Schemas['Key'][]> {
    return this.list('/v1/keys');
  }

  issueKey(body: Schemas['NewKey']): Promise<Schemas['Issued']> {
    return this.request('post', '/v1/keys', { body });
  }

  /**
   * Also revokes all that the key issued, except `keep`. A key that revokes itself without `keep`
   * only signs out.
   */
  revokeKey(id: string, keep?: readonly string[]): Promise<Schemas['Revoked']> {
    return this.request('post', '/v1/keys/{id}/revoke', { id, body: { keep } });
  }

  recoverAccess(body: Schemas['Recovery']): Promise<Schemas['Issued']> {
    return this.request('post', '/v1/keys/recover', { body });
  }

  listDevices(): Promise<Schemas['Device'][]> {
    return this.list('/v1/devices');
  }

  getDevice(id: string): Promise<Schemas['Device']> {
    return this.request('get', '/v1/devices/{id}', { id });
  }

  registerDevice(body: Schemas['NewDevice']): Promise<Schemas['IssuedDevice']> {
    return this.request('post', '/v1/devices', { body });
  }

  setDeviceScopes(id: string, scopes: readonly string[]): Promise<Schemas['Granted']> {
    return this.request('put', '/v1/devices/{id}/scopes', { id, body: { scopes } });
  }

  async shareDevice(id: string): Promise<void> {
    await this.request('post', '/v1/devices/{id}/share', { id, repeatable: true });
  }

  /**
   * Also revokes all that the device issued, except `keep`. A device that revokes itself without
   * `keep` only signs out.
   */
  revokeDevice(id: string, keep?: readonly string[]): Promise<Schemas['Revoked']> {
    return this.request('post', '/v1/devices/{id}/revoke', {
      id,
      body: { keep },
      repeatable: true,
    });
  }

  issueEnrollment(body: Schemas['NewDevice'], options?: Keyed): Promise<Schemas['Enrollment']> {
    return this.request('post', '/v1/enrollments', { body, ...keyed(options) });
  }

  /** Whoever has both the code and the key can get the token, so the key must be a secret. */
  redeemEnrollment(code: string, options?: Keyed): Promise<Schemas['IssuedDevice']> {
    return this.request('post', '/v1/enrollments/redeem', { body: { code }, ...keyed(options) });
  }

  listAgents(): Promise<Schemas['Agent'][]> {
    return this.list('/v1/agents');
  }

  getAgent(name: string, version?: number): Promise<Schemas['Agent']> {
    return this.request('get', '/v1/agents/{name}', { id: name, query: { version } });
  }

  publishAgent(name: string, body: Schemas['NewAgent']): Promise<Schemas['Agent']> {
    return this.request('put', '/v1/agents/{name}', { id: name, body });
  }

  listUsage(query: Query<'get', '/v1/usage'> = {}): Promise<Schemas['Usage'][]> {
    return this.list('/v1/usage', { query });
  }

  getBudget(principalId: string): Promise<Schemas['Budget']> {
    return this.request('get', '/v1/principals/{id}/budget', { id: principalId });
  }

  setBudget(principalId: string, body: Schemas['NewBudget']): Promise<Schemas['Budget']> {
    return this.request('put', '/v1/principals/{id}/budget', { id: principalId, body });
  }

  listSessions(limit?: number): Promise<Schemas['Session'][]> {
    return this.list('/v1/sessions', { limit });
  }

  getSession(id: string): Promise<Schemas['SessionDetail']> {
    return this.request('get', '/v1/sessions/{id}', { id });
  }

  openSession(
    body: Schemas['NewSession'] = {},
    options?: Keyed,
  ): Promise<Schemas['OpenedSession']> {
    return this.request('post', '/v1/sessions', { body, ...keyed(options) });
  }

  changeSession(id: string, body: Schemas['SessionChanges']): Promise<Schemas['Session']> {
    return this.request('patch', '/v1/sessions/{id}', { id, body });
  }

  forkSession(
    id: string,
    body: Schemas['NewFork'] = {},
    options?: Keyed,
  ): Promise<Schemas['Fork']> {
    return this.request('post', '/v1/sessions/{id}/fork', { id, body, ...keyed(options) });
  }

  async deleteSession(id: string): Promise<void> {
    await this.request('delete', '/v1/sessions/{id}', { id });
  }

  refreshTools(id: string): Promise<Schemas['Pin']> {
    return this.request('post', '/v1/sessions/{id}/tools/refresh', { id });
  }

  explainCall(body: Schemas['SupposedCall']): Promise<Schemas['Judgement']> {
    return this.request('post', '/v1/policy/explain', { body, repeatable: true });
  }

  listMessages(id: string): Promise<Schemas['Message'][]> {
    return this.list('/v1/sessions/{id}/messages', { id });
  }

  submitMessage(
    id: string,
    content: string,
    options: Keyed & Omit<Schemas['NewMessage'], 'content'> = {},
  ): Promise<Schemas['RunAccepted']> {
    const { trust, attachments, whenBusy, timeZone = ownTimeZone() } = options;
    const body = { content, trust, attachments, whenBusy, timeZone };
    return this.request('post', '/v1/sessions/{id}/messages', { id, body, ...keyed(options) });
  }

  sendNote(body: Schemas['NewNote'], options?: Keyed): Promise<Schemas['Note']> {
    return this.request('post', '/v1/notes', { body, ...keyed(options) });
  }

  followSession(id: string, options: FollowOptions = {}): AsyncIterable<SessionItem> {
    return followSession(this, id, options);
  }

  /** Changes are lost while no connection is open, so read the lists again whenever one opens. */
  async *followChanges(options: Reconnecting = {}): AsyncIterable<Change> {
    for await (const { data } of reconnecting(this, '/v1/changes', options)) yield data as Change;
  }

  /** The newest come first. `limit` bounds the whole list. */
  listRuns({ limit, ...query }: Filter<'/v1/runs'> = {}): Promise<Schemas['RunSummary'][]> {
    return this.list('/v1/runs', { query, limit });
  }

  getRun(id: string): Promise<Schemas['Run']> {
    return this.request('get', '/v1/runs/{id}', { id });
  }

  cancelRun(id: string): Promise<Schemas['RunAccepted']> {
    return this.request('post', '/v1/runs/{id}/cancel', { id, repeatable: true });
  }

  /** Without `callId` the request is not retried, since a retry could end a later wait. */
  stopWaiting(id: string, callId?: string): Promise<Schemas['WaitStopped']> {
    const repeatable = callId !== undefined;
    return this.request('post', '/v1/runs/{id}/stop-waiting', { id, body: { callId }, repeatable });
  }

  /** A repeat after a lost answer finds the question answered, which is a 409. */
  answerQuestion(
    runId: string,
    questionId: string,
    content: string,
  ): Promise<Schemas['RunAccepted']> {
    return this.request('post', '/v1/runs/{id}/input', {
      id: runId,
      body: { questionId, content },
      repeatable: true,
    });
  }

  addMemory(body: Schemas['NewMemory'], options?: Keyed): Promise<Schemas['Memory']> {
    return this.request('post', '/v1/memories', { body, ...keyed(options) });
  }

  /** Adds the text of a text, HTML, PDF or Word file. It makes one attempt, with no time limit. */
  async addMemoryFile(
    file: FileContent,
    { idempotencyKey, ...query }: Query<'post', '/v1/memories/files'> & Keyed,
  ): Promise<Schemas['Memory']> {
    const options = { query, file, idempotencyKey };
    const response = await this.fetch('post', '/v1/memories/files', options);
    return (await response.json()) as Schemas['Memory'];
  }

  searchMemories(query: string, limit?: number): Promise<Schemas['SearchResult']> {
    return this.request('get', '/v1/memories/search', { query: { query, limit } });
  }

  forgetMemory(id: string): Promise<Schemas['Forgotten']> {
    return this.request('delete', '/v1/memories/{id}', { id });
  }

  /** This makes one attempt, with no time limit. */
  async uploadArtifact(
    file: FileContent,
    { mediaType, signal, idempotencyKey, ...query }: UploadOptions,
  ): Promise<Schemas['Artifact']> {
    const headers = mediaType ? { 'content-type': mediaType } : undefined;
    const options = { query, file, headers, signal, idempotencyKey };
    const response = await this.fetch('post', '/v1/artifacts', options);
    return (await response.json()) as Schemas['Artifact'];
  }

  /** This makes one attempt. Read the bytes from the response's body. */
  downloadArtifact(id: string, { signal }: { signal?: AbortSignal } = {}): Promise<Response> {
    return this.fetch('get', '/v1/artifacts/{id}/content', { id, signal });
  }

  createSchedule(body: Schemas['NewSchedule'], options?: Keyed): Promise<Schemas['Schedule']> {
    return this.request('post', '/v1/schedules', { body, ...keyed(options) });
  }

  readLog(query: LogQuery = {}): AsyncIterable<Schemas['StoredEvent']> {
    return readLog(this, query);
  }

  /** Takes a status, or a whole filter. The oldest come first. */
  listApprovals(
    filter: Schemas['Approval']['status'] | Filter<'/v1/approvals'> = {},
  ): Promise<Schemas['Approval'][]> {
    const { limit, ...query }: Filter<'/v1/approvals'> =
      typeof filter === 'string' ? { status: filter } : filter;
    return this.list('/v1/approvals', { query, limit });
  }

  getApproval(id: string): Promise<Schemas['Approval']> {
    return this.request('get', '/v1/approvals/{id}', { id });
  }

  resolveApproval(
    id: string,
    decision: Schemas['Decision']['decision'],
    reason?: string,
  ): Promise<Schemas['Resolved']> {
    return this.request('post', '/v1/approvals/{id}/resolve', {
      id,
      body: { decision, reason },
      repeatable: true,
    });
  }
}

function keyed({ idempotencyKey = randomKey() }: Keyed = {}): Keyed {
  return { idempotencyKey };
}
