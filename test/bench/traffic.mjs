// Events to write. Large logs repeat what a real server wrote.
import { randomBytes } from 'node:crypto';
import { chain, collect } from '#libs/eventing';
import { Api } from './api.mjs';
import { range } from './measure.mjs';

export const newId = () => randomBytes(12).toString('hex');

/** 300 bytes as JSON. */
export const DATA = { text: 'x'.repeat(289) };

export function draftOf(data, type = 'note.added', principalId = newId()) {
  const writer = {
    actor: { kind: 'key', id: principalId },
    correlationId: principalId,
    causationId: null,
  };
  return { type, schemaVersion: 1, at: new Date().toISOString(), principalId, ...writer, data };
}

/** Has a server hold a conversation of approved calls. Answers its drafts under any other session id. */
export function record(rig, storage, turns) {
  return rig.scope(async () => {
    const api = new Api(rig, await rig.serve(storage));
    await api.attach();
    const { id, turn } = await api.conversation();
    for (let n = 0; n < turns; n += 1) await turn();
    const drafts = (await collect(storage.store.read(`session-${id}`))).map(
      ({ type, schemaVersion, at, principalId, actor, correlationId, causationId, data }) => ({
        type,
        schemaVersion,
        at,
        principalId,
        actor,
        correlationId,
        causationId,
        data,
      }),
    );
    const text = JSON.stringify(drafts);
    return (other) => JSON.parse(text.replaceAll(id, other));
  });
}

/** Pages of at least `count` events in all, in which `atOnce` sessions speak in turns. */
export function* interleaved(draftsFor, count, atOnce = 40) {
  for (let made = 0; made < count;) {
    const sessions = range(atOnce)
      .map(newId)
      .map((id) => chain(`session-${id}`, null, draftsFor(id)));
    const page = sessions[0].flatMap((_, n) => sessions.map((events) => events[n]));
    made += page.length;
    yield page;
  }
}

export async function store(storage, pages) {
  for (const page of pages)
    await storage.store.preparePage(page, ({ revision }) => revision === 0)();
}
