import { RevokeCredential } from '#libs/identity';
import { pause } from '#libs/platform/concurrency';
import { request, resultOf } from './requests';

/** A revocation begins at one of these events, so that it races with the run's next steps. */
const MOMENTS = [
  'run.queued',
  'approval.requested',
  'approval.resolved',
  'run.resumed',
  'run.claimed',
  'tool.dispatched',
  'tool.confirmed',
];

const PARTS = ['executor', 'submitter', 'approver', 'issuer'];

/** The owner revokes a device that takes part in an active run, or the device that issued it. */
export class Revocations {
  isUnderWay = false;
  /** Maps each run to the ids of the credentials that take part in it so far. */
  private readonly parties = new Map();
  /** Maps the id of each device that is being revoked to its part and its run. */
  private readonly targets = new Map();

  constructor(
    private readonly world,
    private readonly cluster,
    private readonly household,
  ) {
    cluster.onEvent((event) => this.observe(event));
  }

  private observe({ type, data }) {
    if (type === 'device.revoked') this.countIfStruck(data.deviceId);
    if (!MOMENTS.includes(type)) return;
    const { runId, submitter, deviceId, by } = data;
    const parties = [...(this.parties.get(runId) ?? []), submitter?.id ?? deviceId ?? by?.id];
    this.parties.set(runId, parties);
    if (this.isUnderWay) return;

    const hasStake = (part) =>
      this.fallingWith(part).some(({ id, isLost }) => !isLost && parties.includes(id));
    const kind = this.world.faults.choose(PARTS.filter(hasStake).map((it) => `${it} revoked`));
    if (!kind) return;
    const [part] = kind.split(' ');
    this.targets.set(this.household[part].id, { kind, runId });
    this.isUnderWay = true;
    this.world.outside.after(0, () => this.revoke(part).catch(this.world.fail));
  }

  /** A revocation that comes after its run has ended has struck nothing. */
  private countIfStruck(deviceId) {
    const { kind, runId } = this.targets.get(deviceId) ?? {};
    if (this.cluster.present.row('runs', runId)) this.world.faults.count(kind, runId);
  }

  private fallingWith(part) {
    const target = this.household[part];
    return Object.values(this.household).filter((it) => it === target || it.issuer === target);
  }

  private async revoke(part) {
    const { world, cluster, household } = this;
    const { id } = household[part];
    await pause(world.random.duration(1, 30));
    const revocation = (caller) => new RevokeCredential(caller, { kind: 'device', id });
    resultOf(await request(world, cluster, household.owner.token, revocation));
    world.evidence.acknowledged.push(['device.revoked', { deviceId: id }]);
    for (const lost of this.fallingWith(part)) {
      lost.isLost = true;
      const { refusal } = await request(world, cluster, lost.token);
      world.evidence.probes.push({ id: lost.id, isAdmitted: refusal === undefined });
    }
    this.isUnderWay = false;
  }
}
