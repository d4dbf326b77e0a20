import { z } from 'zod';
import {
  ARTIFACT_SCOPES,
  AgentRef,
  NOTICE_KINDS,
  PUSH_TRANSPORTS,
  TrailReport,
  TrailTip,
  declareStream,
  deviceKind,
  event,
  flag,
  id,
  instant,
  jsonObject,
  list,
  roles,
  scopes,
  toolOffer,
  type EventOf,
  type Infer,
} from '#libs/contracts';
import { revocationEvent } from '../principals/cascade';

export const DeviceRequest = z.object({
  name: z.string(),
  kind: deviceKind,
  scopes,
  manager: z.boolean(),
  roles,
  shared: flag('Other people use the device too.'),
});
export type DeviceRequest = Infer<typeof DeviceRequest>;

const Registration = z.object({
  deviceId: id,
  principalId: id,
  slug: z.string(),
  ...DeviceRequest.shape,
  tokenHash: z.string(),
  enrolledBy: id,
});
export type Registration = Infer<typeof Registration>;

const AcceptedOffer = z.object({
  ...toolOffer.shape,
  description: z.string(),
  inputSchema: jsonObject,
  needs: z.array(z.enum(ARTIFACT_SCOPES)).optional(),
});

const DetachReason = z.enum(['closed', 'replaced', 'node_unavailable', 'node_lost']);
export type DetachReason = z.infer<typeof DetachReason>;

const PushTarget = z.object({
  transport: z.enum(PUSH_TRANSPORTS),
  encryptedTarget: z
    .string()
    .describe('It is encrypted with AES-256-GCM, under the deployment key.'),
});
export type PushTarget = Infer<typeof PushTarget>;

const OfflineTerms = z.object({ agent: z.string(), ttlSeconds: z.int(), approvals: z.boolean() });
export type OfflineTerms = Infer<typeof OfflineTerms>;

const IssuedDelegation = z.object({
  digest: z.string().describe('It covers all of the delegation but its times and its signature.'),
  issuedAt: instant,
  expiresAt: instant,
});
export type IssuedDelegation = Infer<typeof IssuedDelegation>;

export const Examination = z.object({
  deviceId: id,
  ...TrailReport.shape,
  tip: TrailTip.nullable(),
});
export type Examination = Infer<typeof Examination>;

const OFFLINE_EVENTS = {
  'device.delegation_enabled': event('The device may work offline on these terms.', {
    deviceId: id,
    ...OfflineTerms.shape,
  }),
  'device.delegation_withdrawn': event('The device may no longer work offline.', { deviceId: id }),
  'device.delegation_issued': event('The core signed a delegation for the device.', {
    deviceId: id,
    publicKey: z.string(),
    scopes,
    agent: AgentRef,
    policyVersion: z.string(),
    ...IssuedDelegation.shape,
  }),
  'device.trail_reconciled': event(
    "The core examined an upload of the device's trail.",
    Examination,
  ),
  'device.trail_erased': event('An upload was erased, so the device is to remove its own copy.', {
    deviceId: id,
    trailId: id,
    tip: TrailTip,
  }),
};

export const DEVICE_STREAM = declareStream(
  'device-<id>',
  "It holds the life of one device, which is apart from any session. No event holds a session's id.",
  {
    'device.registered': event('A device was enrolled.', Registration),
    'device.attached': event(
      "The device opened a link. This event's revision is the link's epoch.",
      {
        deviceId: id,
        linkId: id,
        nodeId: id,
        tools: list(AcceptedOffer).nullable().describe('Null means that they are unchanged.'),
      },
    ),
    'device.detached': event('The link with this epoch ended.', {
      deviceId: id,
      epoch: z.int(),
      reason: DetachReason,
    }),
    'device.scopes_changed': event(
      'The device was granted these scopes in place of its old ones.',
      { deviceId: id, scopes },
    ),
    'device.shared': event(
      "Other people now use the device too. This is final, and ends the device's roles and its right to manage devices.",
      { deviceId: id },
    ),
    'device.push_set': event("The device's notifications are pushed to this target.", {
      deviceId: id,
      ...PushTarget.shape,
    }),
    'device.push_removed': event("The device's push target was removed.", {
      deviceId: id,
      reason: z.enum(['requested', 'dead', 'revoked']),
    }),
    'device.mutes_changed': event('The device muted these kinds of notice, and no others.', {
      deviceId: id,
      kinds: list(z.enum(NOTICE_KINDS)),
    }),
    ...OFFLINE_EVENTS,
    'device.revoked': revocationEvent(
      'The device was revoked, which is final and ends its link. Only `device.trail_reconciled`, `device.trail_erased`, or a revocation that takes more, can follow.',
      { deviceId: id },
    ),
  },
);

export type DeviceEvent = EventOf<typeof DEVICE_STREAM>;
export type OfflineEvent = Extract<DeviceEvent, { type: keyof typeof OFFLINE_EVENTS }>;
