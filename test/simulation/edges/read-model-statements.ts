/** The scenario has no child runs, outside agents, models, schedules or uploads. */
const TASKS_NEVER_DUE = [
  'cancel orphan',
  'collect child',
  'expire offer',
  'estimate request',
  'advance schedule',
  'clear upload',
];

/** Each entry gives the pattern of a query on the read models, and answers it from the maps. */
export function readModelStatements(tables, leases) {
  const callsOf = (id, hasEnded) =>
    tables.where('calls', (call) => call.deviceId === id && call.hasEnded === hasEnded);
  return [
    [
      /^select id, epoch from throughline\.runs/,
      (values) => unattendedRuns(tables, leases, values),
    ],
    [/^with given as/, (values, text) => dueTasks(tables, leases, values, text)],
    [/from throughline\.calls where .* not has_ended/, ([id]) => callsOf(id, false)],
    [/from throughline\.calls where .* and has_ended/, ([id]) => callsOf(id, true).reverse()],
    [/^select id, devices\.slug/, ([principalId]) => offeringDevices(tables, principalId)],
    [/^with recursive taken as/, () => unrecordedRevocations(tables)],
    // Without a last activity, a node trusts the time at which it started.
    [/^select last_activity_at/, () => []],
    // No session counts as watched. That only marks a run's answer for a notification.
    [/throughline\.watches/, () => []],
  ];
}

function unattendedRuns(tables, leases, [ownId, except, limit, mayJudgeOthers]) {
  const isUnattended = ({ nodeId }) =>
    nodeId === null || nodeId === ownId || (mayJudgeOthers && !leases.isLive(nodeId));
  return tables
    .where('runs', (run) => ['QUEUED', 'RUNNING'].includes(run.status) && isUnattended(run))
    .filter(({ id }) => !except.includes(id))
    .slice(0, limit);
}

function dueTasks(tables, leases, [, ownId, mayJudgeOthers, , except, steadyNow], text) {
  const isRevoked = (id) => tables.row('scopes', id)?.status === 'revoked';
  const isLost = (nodeId) => mayJudgeOthers && nodeId !== ownId && !leases.isLive(nodeId);
  const isBack = (id) => tables.row('presence', id).online || isRevoked(id);
  const pending = tables.where('approvals', ({ status }) => status === 'pending');
  const due = {
    'cancel run': tables.where('runs', (run) => isRevoked(run.submitterId)),
    detach: tables
      .where('presence', ({ online, nodeId }) => online && isLost(nodeId))
      .map(({ id, linkId }) => ({ id, subjectId: linkId })),
    'expire approval': pending.filter(({ expiresAt }) => expiresAt <= steadyNow),
    'cancel approval': pending
      .filter(({ deviceId }) => isRevoked(deviceId))
      .map(({ id, deviceId }) => ({ id, subjectId: deviceId })),
    'end hand-off': tables.where(
      'runs',
      ({ awaitedDeviceId: id, awaitedUntil }) => id && (isBack(id) || awaitedUntil <= steadyNow),
    ),
  };
  return [...text.matchAll(/select '([^']+)' as kind/g)]
    .filter(([, kind]) => !TASKS_NEVER_DUE.includes(kind))
    .flatMap(([, kind]) => {
      if (!due[kind]) throw new Error(`The simulation has no query for the task "${kind}".`);
      return due[kind].map(({ id, subjectId = null }) => ({ kind, id, subjectId }));
    })
    .filter(({ kind, id }) => !except.includes(`${kind} ${id}`));
}

function offeringDevices(tables, principalId) {
  return tables
    .where('devices', (it) => it.principalId === principalId && it.status === 'active')
    .sort((a, b) => (a.slug < b.slug ? -1 : 1))
    .map(({ id, slug }) => {
      const { tools, online: isAttached, lastSeenAt } = tables.row('presence', id);
      return {
        id,
        slug,
        scopes: tables.row('scopes', id).effective,
        tools,
        isAttached,
        lastSeenAt,
      };
    });
}

function unrecordedRevocations(tables) {
  const takenWith = (issuer, spared) =>
    tables
      .where('issued', ({ id, issuerId }) => issuerId === issuer.id && !spared.includes(id))
      .flatMap((item) => [item, ...takenWith(item, spared)]);
  const taken = tables.where('issued').flatMap((it) => it.spared.flatMap((s) => takenWith(it, s)));
  return [...new Set(taken)].filter(({ active }) => active);
}
