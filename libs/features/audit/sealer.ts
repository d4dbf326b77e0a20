import type { KeyObject } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { Forbidden, type SealStatus, type SelectionView } from '#libs/contracts';
import {
  SEAL_STREAM,
  SEAL_TYPE,
  pemOf,
  privateKeyFrom,
  publicKeyNameOf,
  signSelection,
  signatureFor,
  type Head,
  type Selection,
} from '#libs/contracts/seals';
import {
  EventStore,
  Leases,
  RevisionConflict,
  Streams,
  chain,
  collect,
  hashOf,
  type ChainedEvent,
  type Tip,
} from '#libs/eventing';
import type { SigningKeys } from '#libs/features/ports';
import { DEPLOYMENT_ID, deployments } from '#libs/identity';
import { KeyedMutex } from '#libs/platform/concurrency';
import { DeploymentKey } from '#libs/settings';
import { seals } from './aggregates';
import { UnsealedHeads } from './ports';

const HEADS_PER_SEAL = 2000;

/** Every node derives the signing key from the deployment key, so it is not stored anywhere. */
export function sealKeyOf(
  key: DeploymentKey,
  firstPrincipalId: string,
  rotations: number,
): KeyObject {
  return privateKeyFrom(key.keyedHash('seal', `${firstPrincipalId}\n${rotations}`));
}

interface Sealed {
  readonly last: Tip | null;
  readonly rotations: number;
  readonly key: KeyObject;
  /** The last seal names this public key. It belongs to `key`, except in an imported copy. */
  readonly nextKey: string;
  readonly keyAfter: (rotations: number) => KeyObject;
}

/** Any node may seal. If another node seals while the heads are being read, the append conflicts and is retried. */
@Injectable()
export class Sealer implements SigningKeys {
  private readonly mutex = new KeyedMutex();

  constructor(
    private readonly store: EventStore,
    private readonly streams: Streams,
    private readonly unsealed: UnsealedHeads,
    private readonly deploymentKey: DeploymentKey,
    private readonly leases: Leases,
  ) {}

  /** Seals everything that was stored before this call. If that is already sealed, nothing is written. */
  seal(): Promise<void> {
    return this.retrying(async ({ last, key }) => {
      const heads = await this.unsealed.oldest(HEADS_PER_SEAL);
      if (heads.length > 0)
        await this.store.append([this.signed(last, heads, key, key)], last?.revision ?? null);
      return heads.length < HEADS_PER_SEAL;
    });
  }

  /** The old key names the new one, which then signs a seal of its own. So either key verifies the whole chain. */
  rotate(): Promise<void> {
    return this.retrying(async ({ last, rotations, key, keyAfter }) => {
      const fresh = keyAfter(rotations + 1);
      const handOver = this.signed(last, [], key, fresh);
      const first = this.signed(handOver, [], fresh, fresh);
      await this.store.append([handOver, first], last?.revision ?? null);
      return true;
    });
  }

  async status(): Promise<SealStatus> {
    const { last, nextKey } = await this.load();
    const [seal = null] = last ? await collect(this.store.read(SEAL_STREAM, last.revision, 1)) : [];
    return { publicKey: pemOf(nextKey), last: seal, unsealedStreams: await this.unsealed.count() };
  }

  async sign(selection: Selection): Promise<SelectionView> {
    const { key, nextKey } = await this.load();
    const signed = signSelection(selection, key);
    if (signed.key === nextKey) return signed;
    throw new Forbidden(
      'An imported copy cannot export a part of its log, because it lacks the signing key.',
    );
  }

  async currentKey(): Promise<KeyObject> {
    return (await this.load()).key;
  }

  async publicKeys(): Promise<string[]> {
    const { rotations, keyAfter } = await this.load();
    return Array.from({ length: rotations + 1 }, (_, n) =>
      publicKeyNameOf(keyAfter(rotations - n)),
    );
  }

  private retrying(attempt: (sealed: Sealed) => Promise<boolean>): Promise<void> {
    return this.mutex.run('', async () => {
      for (;;) {
        try {
          if (await attempt(await this.load())) return;
        } catch (error) {
          if (!(error instanceof RevisionConflict)) throw error;
        }
      }
    });
  }

  private async load(): Promise<Sealed> {
    const { state, last } = await this.streams.load(seals, DEPLOYMENT_ID);
    const { state: deployment } = await this.streams.load(deployments, DEPLOYMENT_ID);
    const keyAfter = (rotations: number): KeyObject =>
      sealKeyOf(this.deploymentKey, deployment?.firstPrincipalId ?? '', rotations);
    const rotations = state?.rotations ?? 0;
    const key = keyAfter(rotations);
    return { last, rotations, key, nextKey: state?.nextKey ?? publicKeyNameOf(key), keyAfter };
  }

  /** A seal bypasses the decide loop, because its signature covers the envelope that the loop would build. */
  private signed(
    tip: Tip | null,
    heads: readonly Head[],
    key: KeyObject,
    nextKey: KeyObject,
  ): ChainedEvent {
    const data = { heads, key: publicKeyNameOf(key), nextKey: publicKeyNameOf(nextKey) };
    const { actor } = this.leases;
    const origin = { principalId: null, actor, correlationId: null, causationId: null };
    const schemaVersion = seals.events.versionOf(SEAL_TYPE);
    const [draft] = chain(SEAL_STREAM, tip, [
      { type: SEAL_TYPE, schemaVersion, at: new Date().toISOString(), ...origin, data },
    ]) as [ChainedEvent];
    const event = { ...draft, data: { ...data, signature: signatureFor(draft, key) } };
    return { ...event, hash: hashOf(event) };
  }
}
