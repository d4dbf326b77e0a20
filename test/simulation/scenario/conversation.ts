import { Wakeup, pause } from '#libs/platform/concurrency';
import { OpenSession, ResolveApproval, SubmitMessage } from '#libs/sessions';
import { Follower } from './follower';
import { request, resultOf } from './requests';

const ENDINGS = ['run.completed', 'run.failed', 'run.cancelled'];

/** A person opens a session, asks for calls on a device, and decides on each approval. */
export class Conversation {
  follower;
  private sessionId;
  private readonly endedRuns = new Set();
  private readonly news = new Wakeup();

  constructor(
    private readonly world,
    private readonly cluster,
    private readonly household,
    private readonly name,
  ) {}

  async hold(turns) {
    await this.open();
    for (let turn = 1; turn <= turns; turn += 1) {
      const runId = await this.submit(`${this.name}-${turn}`);
      while (!this.endedRuns.has(runId)) await this.news.wait(this.news.count);
    }
  }

  private async open() {
    const { world, cluster, household } = this;
    const repeat = { idempotencyKey: this.name };
    const opening = (caller) => new OpenSession(caller, { agent: 'direct' }, repeat);
    this.sessionId = resultOf(await this.request(household.owner, opening)).id;
    world.evidence.acknowledged.push(['session.opened', { sessionId: this.sessionId }]);
    this.follower = new Follower(world, cluster, `session-${this.sessionId}`, ({ type, data }) => {
      if (type === 'approval.requested') this.resolve(data.approvalId).catch(world.fail);
      if (ENDINGS.includes(type)) this.endedRuns.add(data.runId);
      this.news.notify();
    });
  }

  /** A refused message may have been stored by an earlier attempt, so the next has new marks. */
  private async submit(turn) {
    const { random, evidence } = this.world;
    let sender = this.household.submitter;
    for (let attempt = 1; ; attempt += 1) {
      const key = `${turn}-${attempt}`;
      const marks = random.chance(0.2) ? [`${key}a`, `${key}b`] : [key];
      const content = marks.map((mark) => this.callWith(mark)).join('\n');
      const { result, refusal } = await this.request(
        sender,
        (caller) => new SubmitMessage(caller, this.sessionId, { content }, key),
      );
      if (result) {
        evidence.acknowledged.push(['message.added', { content, runId: result.runId }]);
        return result.runId;
      }
      this.world.note(`the message ${key} is refused with ${refusal}`);
      if (refusal === 'unauthenticated') sender = this.household.owner;
      else await pause(200);
    }
  }

  private callWith(mark) {
    const { executor, spare } = this.household;
    const { slug } = executor.isLost || this.world.random.chance(0.2) ? spare : executor;
    return `/call device.${slug}.save ${JSON.stringify({ mark })}`;
  }

  /** An approval that a revocation has cancelled meanwhile refuses the decision. */
  private async resolve(approvalId) {
    const { random, evidence } = this.world;
    const decision = random.chance(0.1) ? 'deny' : 'approve';
    await pause(random.duration(1, 100));
    const resolution = (caller) => new ResolveApproval(caller, approvalId, decision);
    let answer = await this.request(this.household.approver, resolution);
    if (answer.refusal === 'unauthenticated')
      answer = await this.request(this.household.owner, resolution);
    if (answer.result) evidence.acknowledged.push(['approval.resolved', { approvalId, decision }]);
  }

  private request({ token }, commandFor) {
    return request(this.world, this.cluster, token, commandFor);
  }
}
