import type * as api from '#libs/protocol';
import { followSession, type FollowOptions } from './session-stream';
import { Transport, route } from './transport';

export interface NewDevice {
  readonly name: string;
  readonly kind: api.DeviceKind;
  readonly scopes: readonly api.Scope[];
  readonly manager?: boolean;
}

export interface NewSession {
  readonly agent?: string;
  readonly mode?: api.Mode;
  readonly title?: string;
  readonly onDeviceOffline?: api.OfflineChoice;
}

export interface SupposedCall {
  readonly tool: string;
  readonly arguments?: object;
  readonly sessionId?: string;
  readonly agent?: string;
  readonly mode?: api.Mode;
  readonly tainted?: boolean;
}

/** The REST gateway as typed calls. A list is read to its end. */
export class Client {
  private readonly http: Transport;

  constructor(
    readonly url: string,
    token?: string,
  ) {
    this.http = new Transport(url, token);
  }

  me(): Promise<api.Me> {
    return this.http.json('GET', '/me');
  }

  listKeys(): Promise<api.KeyView[]> {
    return this.http.list('/keys');
  }

  issueKey(key: {
    name: string;
    roles: readonly api.Role[];
    principalId?: string;
  }): Promise<api.Issued> {
    return this.http.json('POST', '/keys', key);
  }

  revokeKey(id: string): Promise<api.Revoked> {
    return this.http.json('POST', route`/keys/${id}/revoke`);
  }

  recoverAccess(proof: { nonce: string; at: string; proof: string }): Promise<api.Issued> {
    return this.http.json('POST', '/keys/recover', proof);
  }

  listDevices(): Promise<api.DeviceView[]> {
    return this.http.list('/devices');
  }

  getDevice(id: string): Promise<api.DeviceView> {
    return this.http.json('GET', route`/devices/${id}`);
  }

  registerDevice(device: NewDevice): Promise<api.IssuedDevice> {
    return this.http.json('POST', '/devices', device);
  }

  setDeviceScopes(id: string, scopes: readonly api.Scope[]): Promise<api.Granted> {
    return this.http.json('PUT', route`/devices/${id}/scopes`, { scopes });
  }

  revokeDevice(id: string): Promise<api.Revoked> {
    return this.http.json('POST', route`/devices/${id}/revoke`);
  }

  issueEnrollment(device: NewDevice): Promise<api.EnrollmentView> {
    return this.http.json('POST', '/enrollments', device);
  }

  redeemEnrollment(code: string): Promise<api.IssuedDevice> {
    return this.http.json('POST', '/enrollments/redeem', { code });
  }

  listSessions(limit?: number): Promise<api.SessionView[]> {
    return this.http.list('/sessions', {}, limit);
  }

  getSession(id: string): Promise<api.SessionDetail> {
    return this.http.json('GET', route`/sessions/${id}`);
  }

  openSession(session: NewSession): Promise<api.OpenedSession> {
    return this.http.json('POST', '/sessions', session);
  }

  refreshTools(sessionId: string): Promise<api.Pin> {
    return this.http.json('POST', route`/sessions/${sessionId}/tools/refresh`);
  }

  explainCall(call: SupposedCall): Promise<api.Judgement> {
    return this.http.json('POST', '/policy/explain', call);
  }

  listMessages(sessionId: string): Promise<api.MessageView[]> {
    return this.http.list(route`/sessions/${sessionId}/messages`);
  }

  submitMessage(sessionId: string, content: string): Promise<api.RunAccepted> {
    return this.http.json('POST', route`/sessions/${sessionId}/messages`, { content });
  }

  followSession(
    sessionId: string,
    options: FollowOptions,
  ): AsyncIterable<api.EnvelopeView | api.Draft> {
    return followSession(this.http, sessionId, options);
  }

  cancelRun(id: string): Promise<api.RunAccepted> {
    return this.http.json('POST', route`/runs/${id}/cancel`);
  }

  answerQuestion(runId: string, questionId: string, content: string): Promise<api.RunAccepted> {
    return this.http.json('POST', route`/runs/${runId}/input`, { questionId, content });
  }

  listApprovals(status?: api.ApprovalStatus): Promise<api.ApprovalView[]> {
    return this.http.list('/approvals', status && { status });
  }

  getApproval(id: string): Promise<api.ApprovalView> {
    return this.http.json('GET', route`/approvals/${id}`);
  }

  resolveApproval(
    id: string,
    decision: api.ApprovalDecision,
    reason?: string,
  ): Promise<api.Resolved> {
    return this.http.json('POST', route`/approvals/${id}/resolve`, { decision, reason });
  }
}
