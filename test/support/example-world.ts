import { createHmac, randomUUID } from 'node:crypto';
import { PUBLIC_KEY } from '../../apps/gateway/src/examples/devices';
import { IDS } from '../../apps/gateway/src/examples/ids';
import { Api, call } from './api';
import { tool } from './fake-device';
import { until } from './until';

const WRITE = call('device.laptop.write_file', { path: 'hello.txt', content: 'Hello' });
const PICTURE = { content: [{ type: 'image', mimeType: 'image/png', data: 'iVBORw0KGgo=' }] };
const TOOLS = [tool('write_file', 'write'), tool('take_photo', 'read')];

/** These make the real thing behind each id of the examples, and return its id. */
const MAKERS = {
  agents: () => 'default',
  approvals: async (world) => (await world.run()).suspension.approvalId,
  artifacts: (world) => world.make('artifacts?name=lease.txt', 'The rent is due.'),
  calls: async (world) => (await world.run()).calls[0].id,
  claims: async (world) => {
    await world.offerStep();
    const { worker } = world.stage;
    const terms = { waitSeconds: 20, leaseSeconds: 600 };
    return (await worker.expect(200, 'POST', '/v1/claims', terms)).claim.id;
  },
  devices: async (world) => (await world.laptop()).id,
  files: async ({ owner, idOf }) =>
    (await owner.read(`/v1/runs/${await idOf('runWithFile')}`)).calls[0].files[0].id,
  keys: async ({ owner }) => (await owner.read('/v1/me')).keyId,
  memories: (world) => world.make('memories', { text: 'The rent is due.' }),
  origins: ({ idOf }) => idOf('devices'),
  pairings: async ({ stage: { deployment, chat } }) => (await deployment.paired(chat)).pairing.id,
  principals: ({ owner }) => owner.principalId,
  runs: async (world) => (await world.run()).id,
  schedules: (world) => world.make('schedules', { prompt: 'Hello', cron: '0 0 1 1 *' }),
  sessions: (world) => world.open(),
  streams: async ({ idOf }) => `session-${await idOf('sessions')}`,
  threads: async ({ owner }) => (await owner.expect(200, 'PUT', '/v1/threads/chat-42', {})).id,
  trails: async (world) => {
    const part = { name: 'trail', total: 1, from: 0, entries: ['{}'] };
    const laptop = await world.delegated();
    return (await laptop.expect(200, 'POST', '/v1/edge/trails', part)).report.trailId;
  },
  askingRun: async (world) => (await world.asking()).id,
  question: async (world) => (await world.asking()).suspension.questionId,
  runWithFile: async (world) =>
    (await world.owner.say({ id: await world.open() }, call('device.laptop.take_photo'))).id,
  surface: ({ stage }) => stage.chat.surface.id,
  enrollmentCode: async ({ owner }) =>
    (await owner.expect(201, 'POST', '/v1/enrollments', { name: 'a', kind: 'web', scopes: [] }))
      .code,
};

/** A principal of its own, in which the things that the examples speak of are made when needed. */
export class ExampleWorld {
  made = new Map();

  constructor(
    readonly stage,
    readonly owner,
  ) {}

  once(name, make) {
    if (!this.made.has(name)) this.made.set(name, make());
    return this.made.get(name);
  }

  idOf = (name) => this.once(name, () => MAKERS[name](this));

  /** Puts real ids in the place of the examples'. The longest go first, since ids hold others. */
  async realize(text) {
    for (const [name, id] of Object.entries(IDS).sort(([, a], [, b]) => b.length - a.length))
      if (text.includes(id)) text = text.replaceAll(id, await this.idOf(name));
    return text;
  }

  async make(list, body) {
    return (await this.owner.expect(201, 'POST', `/v1/${list}`, body)).id;
  }

  laptop() {
    return this.once('laptop', async () => {
      const laptop = await this.owner.newDevice('laptop');
      await laptop.attach(TOOLS, () => ({ ok: true, output: PICTURE }));
      return laptop;
    });
  }

  async open(agent = 'direct') {
    await this.laptop();
    return this.make('sessions', { agent });
  }

  run() {
    return this.once('run', async () => this.owner.say({ id: await this.idOf('sessions') }, WRITE));
  }

  asking() {
    const ask = call('conversation.ask_user', { question: 'Which one?' });
    return this.once('asking', async () => this.owner.say({ id: await this.open() }, ask));
  }

  async offerStep() {
    await this.owner.submit({ id: await this.open('notes') }, 'Note that.');
  }

  /** The laptop, once it holds a delegation. */
  async delegated() {
    const laptop = await this.laptop();
    await this.owner.expect(200, 'PUT', `/v1/devices/${laptop.id}/delegation`, {});
    await laptop.expect(200, 'POST', '/v1/edge/delegation', { publicKey: PUBLIC_KEY });
    return laptop;
  }

  /** The laptop, once its pushes go to the test's own receiver. */
  async withPush() {
    const laptop = await this.laptop();
    const target = { transport: 'ntfy', url: this.stage.pushUrl };
    await this.owner.expect(200, 'PUT', `/v1/devices/${laptop.id}/push`, target);
    return laptop;
  }

  async hasItems(path) {
    const real = await this.realize(path);
    await until(async () => (await this.owner.read(real)).items.length > 0);
  }

  proofOfRecovery() {
    const [nonce, at] = [randomUUID(), new Date().toISOString()];
    const proof = createHmac('sha256', this.stage.secret).update(`recovery\n${nonce}\n${at}`);
    return { nonce, at, proof: proof.digest('hex') };
  }

  /** Picks a caller that the operation admits. */
  async callerFor({ path, 'x-needs': needs }) {
    const { deployment, worker } = this.stage;
    if (!needs) return new Api(this.owner.url, undefined);
    if (needs.includes('worker')) return worker;
    if (path.startsWith('/v1/edge/')) return this.delegated();
    const isOperators = needs.every((need) => ['admin', 'auditor'].includes(need));
    // The surface belongs to the first principal.
    return isOperators || path.includes('pairing') ? deployment.root : this.owner;
  }
}
