// Judges a run from the log and the clients' records alone. It shares no rule with the product.
import { Log } from './log';

const ENDINGS = ['run.completed', 'run.failed', 'run.cancelled'];
const CLAIMS = ['run.started', 'run.claimed'];
const ENDS_OF_CLAIMS = [...ENDINGS, 'run.suspended', 'run.released', 'run.offered'];

/** Of all workers, only the one that holds the run may write these. */
const HOLDERS_EVENTS = [
  ...['tool.proposed', 'tool.authorized', 'tool.dispatched', 'tool.stranded'],
  ...['approval.requested', 'run.suspended', 'run.released', 'run.completed'],
];

/** This sorts after every position. */
const END = '~';

const CHECKS = {
  'lost write': ({ acknowledged }, log) =>
    acknowledged.filter(([type, data]) => log.where(type, data).length === 0),

  'write stored twice': ({ acknowledged }, log) =>
    acknowledged.filter(([type, { runId: _, ...data }]) => log.where(type, data).length > 1),

  'session that nobody was told of'({ acknowledged }, log) {
    const told = new Set(acknowledged.map(([, { sessionId }]) => sessionId));
    return log.where('session.opened').filter(({ data }) => !told.has(data.sessionId));
  },

  'gap or repeat in a stream'(_, { events }) {
    const tips = new Map();
    return events.filter((event) => {
      const { revision = -1, hash = null } = tips.get(event.stream) ?? {};
      tips.set(event.stream, event);
      return event.revision !== revision + 1 || event.prevHash !== hash;
    });
  },

  'gap or repeat for a reader': ({ followed }, log) =>
    followed.filter(({ stream, hashes }) => {
      const stored = log.ofStream(stream).map(({ hash }) => hash);
      return hashes.join() !== stored.join();
    }),

  'write by a worker that lost its run'(_, { events }) {
    const holders = new Map();
    return events.filter(({ type, actor, data: { runId, nodeId } }) => {
      const holder = holders.get(runId);
      if (CLAIMS.includes(type)) holders.set(runId, nodeId);
      if (ENDS_OF_CLAIMS.includes(type)) holders.delete(runId);
      return HOLDERS_EVENTS.includes(type) && actor.kind === 'worker' && actor.id !== holder;
    });
  },

  'effect twice'({ effects }) {
    const seen = new Set();
    return effects.filter(({ mark }) => seen.has(mark) || !seen.add(mark));
  },

  'effect without authorization': ({ effects }, log) =>
    effects.filter(({ mark, deviceId }) => {
      const callId = log.callWith(mark)?.callId ?? null;
      const steps = [
        log.where('approval.resolved', { callId, status: 'approved' })[0],
        log.where('tool.authorized', { callId })[0],
        log.where('tool.dispatched', { callId }).find(({ data }) => data.device.id === deviceId),
      ];
      return steps.some((step, n) => !step || step.position <= (steps[n - 1]?.position ?? ''));
    }),

  // A send or an effect has a position if its witness could see where the log ended at that moment.
  'send or effect before its dispatch was stored': ({ sends = [], effects }, log) =>
    [...sends, ...effects].filter(({ mark, callId = log.callWith(mark)?.callId, position }) => {
      const [dispatch] = log.where('tool.dispatched', { callId });
      return position !== undefined && !(dispatch?.position <= position);
    }),

  'effect of a dispatch after a revocation': ({ effects }, log) =>
    effects.filter(({ mark }) => {
      // A call whose approver was revoked may be approved by another, and dispatched again.
      const dispatches = log.where('tool.dispatched', { callId: log.callWith(mark)?.callId });
      return dispatches.length > 0 && dispatches.every((it) => hasRevokedParty(log, it));
    }),

  // Grants are read before every send, so after both the dispatch and the start of the link.
  'send after a revocation': ({ sends = [] }, log) =>
    sends.filter(({ callId, linkedAt, position }) => {
      const dispatches = log.where('tool.dispatched', { callId });
      const isBarred = (it) => hasRevokedParty(log, it) || hasRevokedParty(log, it, linkedAt);
      const earlier = dispatches.filter((it) => it.position <= position);
      return earlier.length > 0 && earlier.every(isBarred);
    }),

  'success without an effect'({ effects }, log) {
    const done = new Set(effects.map(({ mark }) => log.callWith(mark)?.callId));
    return log
      .where('tool.settled', { outcome: 'succeeded' })
      .filter(({ data }) => !done.has(data.callId));
  },

  'lost approved call': (_, log) =>
    log.where('approval.resolved', { status: 'approved' }).filter((approval) => {
      const [ending] = log.where('tool.settled', { callId: approval.data.callId });
      if (['succeeded', 'uncertain'].includes(ending?.data.outcome)) return false;
      const [{ data: session }] = log.ofStream(approval.stream);
      if (ending?.data.outcome === 'unavailable' && session.onDeviceOffline === 'fail')
        return false;
      return !ending || !hasRevokedParty(log, approval, ending.position);
    }),

  'access that survives a revocation': ({ probes }) =>
    probes.filter(({ isAdmitted }) => isAdmitted),

  'run neither ended once nor rightly waiting': (_, log) =>
    log.where('run.queued').filter(({ data: { runId, submitter } }) => {
      const own = log.ofRun(runId);
      const endings = own.filter(({ type }) => ENDINGS.includes(type));
      if (endings.length > 0) return endings.length > 1;
      const { type, data } = own.at(-1);
      const isAsking = type === 'run.suspended' && data.kind === 'APPROVAL';
      return !isAsking || log.isRevokedBefore(END, submitter.id);
    }),

  'projections differ from a rebuild': ({ projections }) =>
    projections.code === 0 ? [] : [projections.output],

  'audit does not verify': ({ audit }) => (audit.code === 0 ? [] : [audit.output]),
};

export const KINDS = Object.keys(CHECKS);

/** Tells whether one of a call's parties, as they were at this event, was revoked before then. */
function hasRevokedParty(log, { data, position }, before = position) {
  return log.partiesOf(data, position).some((id) => log.isRevokedBefore(before, id));
}

/** A store that checks preconditions atomically never even holds such a dispatch. */
export function dispatchesAfterRevocation(events) {
  const log = new Log(events);
  return log.where('tool.dispatched').filter((dispatch) => hasRevokedParty(log, dispatch));
}

/** What is wrong, by kind. Empty if all is well. */
export function check(evidence, kinds = KINDS) {
  const log = new Log(evidence.events);
  const findings = kinds.map((kind) => [kind, CHECKS[kind](evidence, log)]);
  return Object.fromEntries(findings.filter(([, found]) => found.length > 0));
}
