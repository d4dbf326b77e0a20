/** Answers the checker's questions about the events, from indexes that it builds as it needs them. */
export class Log {
  private readonly byType;
  private readonly indexes = new Map();
  private readonly callsByWord = new Map();

  constructor(readonly events) {
    this.byType = groupBy(events, ({ type }) => type);
    for (const { data } of this.where('tool.proposed'))
      for (const word of Object.values(data.arguments)[0].split(/[^\w-]+/))
        if (!this.callsByWord.has(word)) this.callsByWord.set(word, data);
  }

  /** Finds the events whose data has these values. The first of them should be the rarest. */
  where(type, part = {}) {
    const [first, ...others] = Object.entries(part);
    const ofType = this.byType.get(type) ?? [];
    if (!first) return ofType;
    const [field, value] = first;
    return this.lookUp(`${type} ${field}`, ofType, ({ data }) => data[field], value).filter(
      ({ data }) => others.every(([name, wanted]) => data[name] === wanted),
    );
  }

  ofStream(name) {
    return this.lookUp('streams', this.events, ({ stream }) => stream, name);
  }

  ofRun(runId) {
    return this.lookUp('runs', this.events, ({ data }) => data.runId, runId);
  }

  /** A mark is a word of its call's first argument. */
  callWith(mark) {
    return this.callsByWord.get(mark);
  }

  /** Tells whether the device was revoked before the position, itself or with one of its issuers. */
  isRevokedBefore(position, deviceId) {
    const revocationsOf = (id) =>
      this.where('device.revoked', { deviceId: id }).filter((it) => it.position < position);
    const issuerOf = (id) => this.where('device.registered', { deviceId: id })[0]?.data.enrolledBy;
    if (revocationsOf(deviceId).length > 0) return true;
    // No client of the checker keeps anything when it revokes.
    for (let id = issuerOf(deviceId); id; id = issuerOf(id))
      if (revocationsOf(id).some(({ data }) => data.cascade)) return true;
    return false;
  }

  /** Returns the ids of a call's executor, its submitter, and whoever approved it last before then. */
  partiesOf({ runId, callId }, position) {
    const approvals = this.where('approval.resolved', { callId, status: 'approved' });
    return [
      this.where('approval.requested', { callId })[0]?.data.deviceId,
      this.where('run.queued', { runId })[0]?.data.submitter.id,
      approvals.findLast((it) => it.position <= position)?.data.by.id,
    ].filter(Boolean);
  }

  private lookUp(index, events, keyOf, key) {
    if (!this.indexes.has(index)) this.indexes.set(index, groupBy(events, keyOf));
    return this.indexes.get(index).get(key) ?? [];
  }
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (groups.has(key)) groups.get(key).push(item);
    else groups.set(key, [item]);
  }
  return groups;
}
