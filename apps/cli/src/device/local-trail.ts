import { createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { ApiError, isTransient } from '#libs/client';
import {
  OfflineRefusal,
  Reconciler,
  describeErasure,
  describeHandOver,
  describeReport,
} from '#libs/device';
import { nextSeq, policyOf } from '#libs/engine';
import { messageOf } from '#libs/platform/logging';
import { isUnauthorized, probe } from '../connection';
import { lines, sheetOf, type Output } from '../output';
import { PROGRAM, when } from '../terminal';
import type { LocalDevice } from './local-device';

export async function showStatus({ home, runner, profile }: LocalDevice): Promise<Output> {
  const { slug, deviceId } = profile;
  let refusal: string | null = null;
  const held = await home.delegation().catch((error: unknown) => {
    if (!(error instanceof OfflineRefusal)) throw error;
    refusal = error.message;
    return undefined;
  });
  const { tip, after, damagedAt = null } = await runner.trail.read();
  const unreconciled = nextSeq(tip) - nextSeq(after);
  const backlog = `${unreconciled} entries that the core does not have, from entry ${nextSeq(after)} on`;
  const text = sheetOf([
    ['Device', `${slug} (${deviceId})`],
    ['Delegation', held ? `holds until ${when(held.expiresAt)}` : String(refusal)],
    ['Scopes', held && (held.scopes.join(', ') || 'none')],
    ['Agent', held && `${held.agent.name}, version ${held.agent.version}`],
    ['Policy', held && policyOf(held).version],
    ['Revocation', 'not checked: that needs the core'],
    ['Trail', damagedAt === null ? backlog : `${backlog}, ALTERED at entry ${damagedAt}`],
  ]);
  const json = { deviceId, slug, delegation: held ?? null, refusal, unreconciled, damagedAt };
  return { json, text, exitCode: held ? 0 : 1 };
}

export async function exportTrail({ runner, profile }: LocalDevice, file: string): Promise<Output> {
  const { tip } = await runner.trail.read();
  const first = await runner.trail.firstKept();
  if (!tip || first === undefined)
    throw new Error('This device keeps no trail: nothing has been done offline, or it was erased.');
  const entries = runner.trail.export(profile.deviceId, first, tip);
  await pipeline(entries, createWriteStream(file, { mode: 0o600 }));
  const text = `Wrote ${file}, entries ${first} to ${tip.seq}. "${PROGRAM} audit verify" checks it.`;
  return { json: { file, last: tip }, text };
}

export async function sync(device: LocalDevice): Promise<Output> {
  const client = await device.client();
  const reconciler = new Reconciler(device.home, client);
  const revoked = await probe(client).then(() => false, isRevocation);
  if (revoked) await reconciler.stopAfterRevocation();
  else await reconciler.renew(device.profile.lending).catch(unlessDetached);
  const calls = revoked ? [] : await reconciler.handOver(new Date());
  const trails = [];
  for await (const report of reconciler.upload()) trails.push(report);
  const erased = await reconciler.erase();
  const news = lines(
    revoked && 'This device has been revoked.',
    !revoked && !(await device.home.hasDelegation()) && 'Its delegation has been withdrawn.',
    ...calls.map(describeHandOver),
    ...trails.map(describeReport),
    ...erased.map(describeErasure),
  );
  const handedOver = calls.map(({ id, handOver }) => ({ id, ...handOver }));
  return {
    json: { revoked, handedOver, trails, erased },
    text: news || 'There is nothing to send.',
    exitCode: revoked || trails.some(({ findingCount }) => findingCount > 0) ? 1 : 0,
  };
}

/** Returns true if the core refused the token, and throws any other failure of the probe. */
function isRevocation(error: unknown): true {
  if (isUnauthorized(error)) return true;
  if (!isTransient(error)) throw error;
  throw new Error(
    `This needs the core, as do renewal and a check for revocation. ${messageOf(error)}`,
  );
}

/** A device whose daemon is not attached gets no renewal, but it still learns of a withdrawal. */
function unlessDetached(error: unknown): void {
  if (!(error instanceof ApiError && error.code === 'device_not_attached')) throw error;
}
