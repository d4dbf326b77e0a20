import type { KeyObject } from 'node:crypto';
import { DelegationView } from '#libs/contracts';
import { isValidSignature, publicKeyNameOf, signatureOf } from '#libs/contracts/seals';
import { digestOf } from '#libs/platform/json';
import { policyDefinition } from '../policy/definition';
import { Policy } from '../policy/policy';

/** A device's clock may lag the core's by the skew, and may jump back by the step. */
export const CLOCK_SKEW_MS = 5 * 60_000;
export const CLOCK_STEP_MS = 60_000;

export type Delegation = DelegationView;

export function signDelegation(
  terms: Omit<Delegation, 'key' | 'signature'>,
  key: KeyObject,
): Delegation {
  const unsigned = { ...terms, key: publicKeyNameOf(key) };
  return { ...unsigned, signature: signatureOf(messageOf(unsigned), key) };
}

/**
 * Checks the signature against the key that the delegation names. The caller must check that this
 * key is the core's.
 */
export function isSignedDelegation(value: unknown): value is Delegation {
  const { data } = DelegationView.safeParse(value);
  return (
    data !== undefined && isValidSignature(data.signature, messageOf(value as object), data.key)
  );
}

const policies = new WeakMap<object, Policy>();

export function policyOf(delegation: Pick<Delegation, 'policy'>): Policy {
  const policy = policies.get(delegation) ?? new Policy(policyDefinition.parse(delegation.policy));
  policies.set(delegation, policy);
  return policy;
}

export function toolPrefixOf({ slug }: Pick<Delegation, 'slug'>): string {
  return `device.${slug}.`;
}

function messageOf(delegation: object): string {
  return `throughline delegation 1\n${digestOf({ ...delegation, signature: undefined })}`;
}
