import { randomUUID } from 'node:crypto';
import { Client } from '#libs/client';
import { hashOf } from '#libs/eventing';
import { Allowance } from './allowance';
import { call } from './api';
import { cleanUp } from './cleanup';
import { FakeDevice, TOOLS } from './fake-device';
import { PatientClient } from './patient-client';
import { range, until } from './until';

/** Conversations that go on through any outage. `check` then reads the log for what went wrong. */
export class Traffic extends PatientClient {
  /** The run of every message that was acknowledged. */
  acknowledged = [];
  turns = 0;
  allowance = new Allowance();
  /** How often the device took effect for each turn's call. */
  effects = new Map();
  journal = new Map();
  stopping = false;
  over = false;

  static async start(gateways, token, { clients = 4 } = {}) {
    const traffic = new Traffic(gateways, token);
    cleanUp.add(() => Object.assign(traffic, { stopping: true, over: true }));
    const laptop = await traffic.request('POST', '/v1/devices', {
      name: 'laptop',
      kind: 'laptop',
      scopes: ['workspace.write'],
    });
    void traffic.stayAttached(laptop.token);
    await until(() => traffic.link);
    traffic.sessions = await Promise.all(
      range(clients).map(() =>
        traffic.request('POST', '/v1/sessions', { onDeviceOffline: 'wait' }),
      ),
    );
    traffic.clients = Promise.all(traffic.sessions.map((session) => traffic.converse(session)));
    traffic.clients.catch((error) => (traffic.failure = error));
    return traffic;
  }

  async converse({ id }) {
    while (!this.stopping) {
      await this.allowance.take();
      const { runId } = await this.request('POST', `/v1/sessions/${id}/messages`, {
        content: call('device.laptop.save', { turn: randomUUID() }),
      });
      this.acknowledged.push(runId);
      await this.allowance.poll(
        async () => {
          const { status, suspension } = await this.request('GET', `/v1/runs/${runId}`);
          if (status === 'WAITING_FOR_APPROVAL')
            await this.request('POST', `/v1/approvals/${suspension.approvalId}/resolve`, {
              decision: 'approve',
            });
          return status === 'COMPLETED' || this.over;
        },
        () => `the end of ${runId}`,
      );
      this.turns += 1;
    }
  }

  async stayAttached(token) {
    const answer = ({ callId, arguments: { turn } }) => {
      if (!this.journal.has(callId)) this.effects.set(turn, (this.effects.get(turn) ?? 0) + 1);
      this.journal.set(callId, { ok: true, output: turn });
      return this.journal.get(callId);
    };
    while (!this.over) {
      const link = await until(
        () =>
          this.over ||
          FakeDevice.attach(this.anyGateway(token), TOOLS, answer).catch(() => undefined),
      );
      if (this.over) return;
      this.link = link;
      await new Promise((resolve) => (link.closed ? resolve() : link.socket.on('close', resolve)));
    }
  }

  /** Waits until every client could have finished a few more turns. Each is then in the middle of a turn, and only `spareTurns` more begin. */
  async flows(spareTurns = Infinity) {
    const goal = this.turns + 2 * this.sessions.length;
    this.allowance.set(Infinity);
    await until(() => {
      if (this.failure) throw this.failure;
      return this.turns >= goal;
    });
    this.allowance.set(spareTurns);
  }

  /** Ends the traffic. Every message was stored once, its call took effect once, and its run ended once. */
  async check() {
    this.stopping = true;
    await this.clients;
    const api = this.anyGateway(this.token);
    const log = await api.all('/v1/audit/events');
    const runsWith = (type) =>
      log
        .filter((event) => event.type === type)
        .map(({ data }) => data.runId)
        .sort();
    for (const type of [
      'run.queued',
      'run.started',
      'approval.resolved',
      'tool.dispatched',
      'tool.settled',
      'run.completed',
    ]) {
      expect({ type, runs: runsWith(type) }).toEqual({ type, runs: this.acknowledged.toSorted() });
    }
    expect(
      log.filter(({ type, data }) => type === 'tool.settled' && data.outcome !== 'succeeded'),
    ).toEqual([]);
    expect([...this.effects.values()]).toEqual(this.acknowledged.map(() => 1));

    const tips = new Map();
    for (const event of log) {
      expect([event.prevHash, event.hash]).toEqual([tips.get(event.stream) ?? null, hashOf(event)]);
      tips.set(event.stream, event.hash);
    }
    const approvals = await api.all('/v1/approvals?status=approved');
    expect(approvals.map(({ runId }) => runId).sort()).toEqual(this.acknowledged.toSorted());
    return log;
  }
}

/** A client's resuming stream of one session, through one gateway. */
export function keepWatching({ url }, token, { id }) {
  const [seen, leaving] = [[], new AbortController()];
  const watching = (async () => {
    for await (const event of new Client(url, token).followSession(id, leaving)) seen.push(event);
  })();
  cleanUp.add(() => (leaving.abort(), watching));
  return async function seesExactly(log) {
    const stored = log.filter(({ stream }) => stream === `session-${id}`);
    await until(() => seen.length >= stored.length);
    expect(JSON.stringify(seen)).toBe(JSON.stringify(stored));
  };
}
