import { createHash, randomBytes, randomUUID } from 'node:crypto';
import { SEAL_STREAM, pemOf, privateKeyFrom, publicKeyNameOf } from '#libs/contracts/seals';
import { signSelection, signatureFor } from '#libs/contracts/seals';
import { envelopeHash } from '#libs/platform/json';

const newKey = () => privateKeyFrom(randomBytes(32).toString('hex'));

/** Builds a signed log without a server, so that it can hold what no server of today writes. */
export class SealedLog {
  events = [];
  pieces = [];
  key = newKey();
  pem = pemOf(publicKeyNameOf(this.key));

  add(stream, type, data = {}, principalId = 'ada') {
    const event = this.draft(stream, type, data, principalId);
    this.events.push({ ...event, hash: envelopeHash(event) });
    return this;
  }

  seal(nextKey = this.key) {
    const tips = new Map(this.events.map((it) => [it.stream, it]));
    tips.delete(SEAL_STREAM);
    const heads = [...tips.values()].map(({ stream, revision, hash, principalId }) => ({
      stream,
      revision,
      hash,
      principalId,
    }));
    const data = { heads, key: publicKeyNameOf(this.key), nextKey: publicKeyNameOf(nextKey) };
    const draft = this.draft(SEAL_STREAM, 'seal.signed', data, null);
    const event = { ...draft, data: { ...data, signature: signatureFor(draft, this.key) } };
    this.events.push({ ...event, hash: envelopeHash(event) });
    this.key = nextKey;
    return this;
  }

  rotate() {
    return this.seal(newKey()).seal();
  }

  /** Removes all of a stream but its last event. */
  truncate(stream) {
    const last = this.events.findLast((it) => it.stream === stream);
    this.events = this.events.filter((it) => it.stream !== stream || it === last);
    return this;
  }

  /** Adds an artifact, in pieces of four bytes. */
  store(artifact, text, more = {}) {
    const sha256 = createHash('sha256').update(text).digest('hex');
    const data = { artifactId: artifact, name: 'a.txt', bytes: text.length, sha256, ...more };
    for (const [n, part] of (text.match(/.{1,4}/g) ?? ['']).entries())
      this.pieces.push({ artifact, offset: 4 * n, base64: btoa(part) });
    return this.add(`artifact-${artifact}`, 'artifact.stored', data);
  }

  select(streams, principals = []) {
    return signSelection({ streams, principals }, this.key);
  }

  /** The header always fits the events, as a forger would write it. */
  text({ events = this.events, pieces = undefined, selection = null } = {}) {
    const format = { format: 'throughline-export', version: pieces ? 2 : 1 };
    const header = { ...format, exportedAt: '', selection, events: events.length, last: null };
    return [header, ...events, ...(pieces ?? [])].map((it) => `${JSON.stringify(it)}\n`).join('');
  }

  draft(stream, type, data, principalId) {
    const tip = this.events.findLast((it) => it.stream === stream);
    return {
      id: randomUUID(),
      stream,
      revision: (tip?.revision ?? -1) + 1,
      type,
      schemaVersion: 1,
      at: new Date().toISOString(),
      principalId,
      actor: null,
      correlationId: null,
      causationId: null,
      data,
      prevHash: tip?.hash ?? null,
    };
  }
}
