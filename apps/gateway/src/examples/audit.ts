import type { Explanation, FoundCall, ImpactEntry, SealStatus } from '#libs/contracts';
import { CALL, CALL_LINE, JUDGEMENT, MESSAGE_ADDED } from './conversation';
import { PUBLIC_KEY } from './devices';
import { AT, DIGEST, IDS } from './ids';

const OWNER = { kind: 'key', id: IDS.keys, name: 'owner' };
const LAPTOP = { kind: 'device', id: IDS.devices, name: 'laptop' };
const NOTES = { kind: 'session', id: IDS.sessions, name: 'Notes' };

export const SIGNATURE = `${PUBLIC_KEY}${PUBLIC_KEY}`;

export const MOMENT = { principalId: IDS.principals, revision: 1, at: AT };

export const FOUND_CALL: FoundCall = {
  callId: IDS.calls,
  runId: IDS.runs,
  place: NOTES,
  erased: false,
  tool: CALL.tool,
  excerpt: 'content="Hello" path="hello.txt"',
  proposedAt: AT,
  askedBy: OWNER,
  approval: { status: 'approved', by: OWNER },
  device: LAPTOP,
  outcome: 'succeeded',
};

export const IMPACT_ENTRY: ImpactEntry = {
  kind: 'asked',
  type: 'message.added',
  stream: IDS.streams,
  revision: 1,
  at: AT,
  by: LAPTOP,
  subject: NOTES,
  stillValid: false,
  detail: 'Hello',
  call: null,
};

const { verdict, layer, layers, policyVersion } = JUDGEMENT;

export const EXPLANATION: Explanation = {
  callId: IDS.calls,
  runId: IDS.runs,
  sessionId: IDS.sessions,
  principalId: IDS.principals,
  erased: false,
  ...CALL,
  argumentsDigest: DIGEST,
  deviceId: IDS.devices,
  proposedAt: AT,
  asked: {
    by: OWNER,
    trust: 'USER',
    message: CALL_LINE,
    agent: 'direct',
    parentRunId: null,
    tainted: false,
  },
  verdicts: [{ verdict, layer, layers, policyVersion, at: AT }],
  approvals: [{ status: 'pending', by: null, at: AT, reason: null }],
  grants: [],
  dispatches: [],
  result: null,
};

/** The seal of a rotation names the next key, and has no heads. */
export function sealStatusOf(kind: 'seal' | 'rotation'): SealStatus {
  const head = { stream: IDS.streams, revision: 7, hash: DIGEST, principalId: IDS.principals };
  const nextKey = kind === 'seal' ? PUBLIC_KEY : PUBLIC_KEY.toLowerCase();
  return {
    publicKey: `-----BEGIN PUBLIC KEY-----\n${nextKey}\n-----END PUBLIC KEY-----\n`,
    last: {
      ...MESSAGE_ADDED,
      stream: 'seal-main',
      type: 'seal.signed',
      principalId: null,
      actor: null,
      correlationId: null,
      data: {
        heads: kind === 'seal' ? [head] : [],
        key: PUBLIC_KEY,
        nextKey,
        signature: SIGNATURE,
      },
    },
    unsealedStreams: 0,
  };
}
