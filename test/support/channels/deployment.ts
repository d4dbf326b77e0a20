import { ALL_SCOPES, call } from '../api';
import { cleanUp } from '../cleanup';
import { FakeModel } from '../fake-model';
import { Server } from '../server';
import { until } from '../until';

/** A server with these surfaces, whose agent is `chat`, and a laptop with tools. */
export class Deployment {
  static async start(services, limits = {}, { config = {}, env = {} } = {}) {
    const deployment = new Deployment();
    const surfaces = Object.entries(services).map(([kind, { config }]) => [
      kind,
      { ...config, agent: 'chat' },
    ]);
    deployment.model = await FakeModel.start();
    deployment.server = await Server.start({
      env: { ...deployment.model.env, ...env },
      config: { ...config, surfaces: Object.fromEntries(surfaces), limits },
    });
    const root = (deployment.root = deployment.server.root);
    await root.publish('chat', { engine: 'direct' });
    for (const device of await root.all('/v1/devices')) services[device.kind].surface = device;
    deployment.laptop = await root.newDevice('laptop');
    return deployment;
  }

  async code({ surface }, terms = {}) {
    return (
      await this.root.expect(201, 'POST', `/v1/devices/${surface.id}/pairing-codes`, {
        scopes: ALL_SCOPES,
        ...terms,
      })
    ).code;
  }

  pairings({ surface }) {
    return this.root.all(`/v1/devices/${surface.id}/pairings`);
  }

  /** Somebody who is paired until the test ends, since every approval goes to all who are. */
  async paired(service, terms = {}, person = service.person()) {
    await person.asks(`/pair ${await this.code(service, terms)}`, /You are paired/);
    person.pairing = (await this.pairings(service)).findLast(
      ({ sender }) => sender.id === person.id,
    );
    const { id } = person.pairing;
    this.afterTest(async () => {
      await this.root.post(`/v1/pairings/${id}/revoke`);
      // Whoever is paired when its runs are cancelled is told of that, so the next test must wait.
      const runs = `select from throughline.runs where submitter_id = '${id}'`;
      await until(async () => (await this.server.query(runs)).length === 0);
    });
    return person;
  }

  /** Until the test ends. */
  async useModel() {
    await this.root.publish('chat', { instructions: 'Chat.' });
    this.afterTest(() => this.root.publish('chat', { engine: 'direct' }));
    return this.model;
  }

  /** A server that a test has started anew is gone by then. */
  afterTest(step) {
    cleanUp.add(() => this.server.process.code === undefined && step());
  }

  /**
   * Has the person's chat ask for a schedule that fires every second. Its prompt must wait for the
   * person, so that it fires only once before it is paused. Returns that run's first message.
   */
  async scheduleFrom(person, prompt, more = {}) {
    const mutes = `/v1/devices/${person.service.surface.id}/mutes`;
    await this.root.put(mutes, { kinds: ['schedule_skipped'] });
    this.afterTest(() => this.root.put(mutes, { kinds: [] }));
    const plan = { title: 'Bank', prompt, cron: '* * * * * *' };
    const approval = await person.asks(call('schedule.create', plan), /^Approval needed/, more);
    await person.decides(approval, 'approve');
    const messages = [await person.reads(), await person.reads(), await person.reads()];
    const [, id] = /"id":"(\w+)"/.exec(messages.map(({ text }) => text).join());
    await this.root.expect(200, 'POST', `/v1/schedules/${id}/pause`);
    // A paused schedule would tell the next test's people that its creator was revoked.
    this.afterTest(() => this.root.expect(204, 'DELETE', `/v1/schedules/${id}`));
    const occurrences = await this.root.all(`/v1/schedules/${id}/occurrences`);
    return {
      id,
      session: { id: occurrences.find(({ sessionId }) => sessionId).sessionId },
      message: messages.find(({ text }) => text.startsWith('Scheduled: Bank\n\n')),
    };
  }

  async sessionOf(person, more = {}) {
    const { text } = await person.asks('/status', /Session \w+/, more);
    return this.root.read(`/v1/sessions/${/Session (\w+)/.exec(text)[1]}`);
  }

  async said({ id }) {
    return (await this.root.all(`/v1/sessions/${id}/messages`)).filter(
      ({ role }) => role === 'user',
    );
  }
}
