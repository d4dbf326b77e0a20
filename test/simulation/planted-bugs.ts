import { patch } from './patching';

/** Each bug gives the changes that plant it, and the finding by which the checker must show it. */
export const PLANTED_BUGS = {
  'missing-epoch-check': {
    finding: 'write by a worker that lost its run',
    patches: [
      {
        file: 'libs/engine/decisions/claims.js',
        name: 'claimedRun',
        find: ' && run.claim?.epoch === claim.epoch',
        replaceWith: '',
      },
    ],
  },

  // A node hands its own dispatch to its links as the append begins, instead of through the feed.
  'send-before-intent': {
    finding: 'send or effect before its dispatch was stored',
    patches: [
      {
        file: 'libs/eventing/streams.js',
        name: 'Streams.commit',
        find: 'await this.append(',
        replaceWith: `
          if (events.some(({ type }) => type === 'tool.dispatched')) {
            this.folds.noteAppend(aggregate, before, after, events);
            this.appends.next({ events, seconds: 0 });
          }
          await this.append(`,
      },
      {
        file: 'apps/gateway/src/link/device-links.js',
        name: 'DeviceLinks.attach',
        find: 'const watch = ',
        replaceWith: `
          subscription.add(this.following.streams.appended.subscribe(({ events }) => {
            for (const { type, data } of events)
              if (type === 'tool.dispatched' && data.device?.id === device.id)
                relay.dispatched(data.callId).catch(socket.fail);
          }));
          const watch = `,
      },
    ],
  },

  // An approval stands although whoever gave it has been revoked since.
  'skipped-grant-check': {
    finding: 'effect of a dispatch after a revocation',
    patches: [
      {
        file: 'libs/engine/tools/authorize.js',
        name: 'authorize',
        find: " && approver?.scopes.includes('approval.resolve') === true",
        replaceWith: '',
      },
    ],
  },

  // A link reads the grants again before it sends a call, and then ignores what they say.
  'skipped-recheck': {
    finding: 'send after a revocation',
    patches: [
      {
        file: 'libs/sessions/tools/send-call.js',
        name: 'RecheckCallHandler.execute',
        find: 'objectionTo(assessed)',
        replaceWith: 'undefined',
      },
    ],
  },

  // An append does not name the grants that it rests on.
  'missing-preconditions': {
    finding: 'dispatch after a revocation',
    patches: [
      {
        file: 'libs/eventing/streams.js',
        name: 'Streams.loop',
        find: 'guesses.preconditionsFor(stream)',
        replaceWith: '[]',
      },
    ],
  },
};

export async function withBug(name, work) {
  if (!PLANTED_BUGS[name])
    throw new Error(
      `Unknown bug "${name}". Valid bugs are ${Object.keys(PLANTED_BUGS).join(', ')}.`,
    );
  const undoings = PLANTED_BUGS[name].patches.map(patch);
  try {
    return await work();
  } finally {
    for (const undo of undoings) undo();
  }
}
