import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from '#libs/client';
import { Allowance } from '../../support/allowance';
import { ALL_SCOPES, call } from '../../support/api';
import { cleanUp } from '../../support/cleanup';
import { FakeDevice, TOOLS } from '../../support/fake-device';
import { PatientClient } from '../../support/patient-client';
import { range, until } from '../../support/until';

const TALKERS = 4;
const ENDED = ['COMPLETED', 'FAILED', 'CANCELLED'];

/** The load, and its own record of what it was told. Each call carries a mark, which its effect leaves behind. */
export class Crowd extends PatientClient {
  /** Each is the type of an event that must exist, and a part of its data. */
  acknowledged = [];
  /** The marks that the short-lived devices have acted on. */
  effects = [];
  /** What each talker's stream has brought. */
  followed = [];
  /** What each token could still do after it, or its issuer, was revoked. */
  probes = [];
  turns = 0;
  allowance = new Allowance();
  isLeaving = false;

  /** `diceFor(n)` gives the nth client its own seeded numbers, whatever the order in which the clients get on. */
  start(daemons, diceFor) {
    const hangingUp = new AbortController();
    cleanUp.add(() => ((this.isLeaving = true), hangingUp.abort()));
    this.clients = Promise.all([
      ...range(TALKERS).map((n) =>
        this.talk(daemons[n % 2].device, n, diceFor(n), hangingUp.signal),
      ),
      this.loseDevices(diceFor(TALKERS)),
    ]);
    this.clients.catch((error) => (this.failure = error));
  }

  /** Waits until a few more turns have ended. Every client is then in the middle of a turn, and only `spareTurns` more begin. */
  async flows(spareTurns = Infinity) {
    const goal = this.turns + TALKERS;
    this.allowance.set(Infinity);
    await until(() => {
      if (this.failure) throw this.failure;
      return this.turns >= goal;
    });
    this.allowance.set(spareTurns);
  }

  /** Each talker leaves a last run waiting for its approval. */
  leave() {
    this.isLeaving = true;
    return this.clients;
  }

  async talk({ slug }, n, roll, signal) {
    const session = await this.open(this);
    void this.follow(session, this.gateways[n % 2], signal).catch(
      (error) => (this.failure = error),
    );
    for (;;) {
      await this.allowance.take();
      const mark = randomUUID();
      const command = `sleep 0.0${roll(10)}; echo ${mark} >> effects`;
      const runId = await this.submit(this, session, call(`device.${slug}.shell`, { command }));
      const { suspension } = await this.rest(runId, 'WAITING_FOR_APPROVAL', ...ENDED);
      if (this.isLeaving) return;
      if (suspension) await this.resolve(suspension, roll(6) === 0 ? 'deny' : 'approve');
      await this.rest(runId, ...ENDED);
      this.turns += 1;
    }
  }

  /** Again and again, the device that asks or the one that executes is revoked just as its call is approved. The one that asks has enrolled another, and races to enrol a second. */
  async loseDevices(roll) {
    for (let n = 0; !this.isLeaving; n += 1) {
      await this.allowance.take();
      const enrol = (name, issuer = this, manager = false) =>
        issuer.request(
          'POST',
          '/v1/devices',
          { name: `${name}${n}`, kind: 'laptop', scopes: ALL_SCOPES, manager },
          [401],
        );
      const [phone, tablet] = [await enrol('phone', this, true), await enrol('tablet')];
      const act = ({ arguments: { mark } }) => (
        this.effects.push({ mark, deviceId: tablet.id }),
        { ok: true }
      );
      await until(() =>
        FakeDevice.attach(this.anyGateway(tablet.token), TOOLS, act).catch(() => false),
      );
      const asker = new PatientClient(this.gateways, phone.token);
      const watch = await enrol('watch', asker);
      const wish = call(`device.${tablet.slug}.save`, { mark: randomUUID() });
      const runId = await this.submit(
        asker,
        await this.open(asker, { onDeviceOffline: 'fail' }),
        wish,
      );
      const { suspension } = await this.rest(runId, 'WAITING_FOR_APPROVAL', ...ENDED);

      const { id: deviceId } = roll(2) === 0 ? phone : tablet;
      const [latecomer] = await Promise.all([
        sleep(roll(150)).then(() => enrol('latecomer', asker)),
        suspension && this.resolve(suspension, 'approve'),
        sleep(roll(150)).then(() => this.request('POST', `/v1/devices/${deviceId}/revoke`)),
      ]);
      this.acknowledged.push(['device.revoked', { deviceId }]);
      for (const lost of deviceId === phone.id ? [phone, watch, latecomer] : [tablet])
        if (lost.token) await this.probe(lost);
      await this.rest(runId, ...ENDED);
    }
  }

  async probe({ id, token }) {
    const me = await new PatientClient(this.gateways, token).request(
      'GET',
      '/v1/me',
      undefined,
      [401],
    );
    this.probes.push({ id, isAdmitted: me.status !== 401 });
  }

  async open(client, settings = {}) {
    const { id: sessionId } = await client.request('POST', '/v1/sessions', settings);
    this.acknowledged.push(['session.opened', { sessionId }]);
    return sessionId;
  }

  async submit(client, sessionId, content) {
    const { runId } = await client.request('POST', `/v1/sessions/${sessionId}/messages`, {
      content,
    });
    this.acknowledged.push(['message.added', { runId, content }]);
    return runId;
  }

  /** A run that a revocation has cancelled meanwhile refuses it. */
  async resolve({ approvalId }, decision) {
    const answer = await this.request(
      'POST',
      `/v1/approvals/${approvalId}/resolve`,
      { decision },
      [409],
    );
    if (!answer.code) this.acknowledged.push(['approval.resolved', { approvalId, decision }]);
  }

  rest(runId, ...statuses) {
    let run;
    return this.allowance.poll(
      async () =>
        statuses.includes((run = await this.request('GET', `/v1/runs/${runId}`)).status) && run,
      () => `${statuses.join(' or ')}: ${JSON.stringify(run)}`,
    );
  }

  async follow(sessionId, { url }, signal) {
    const hashes = [];
    this.followed.push({ stream: `session-${sessionId}`, hashes });
    for await (const { hash } of new Client(url, this.token).followSession(sessionId, { signal }))
      if (hash) hashes.push(hash);
  }
}
