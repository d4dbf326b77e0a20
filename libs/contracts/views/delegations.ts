import { z } from 'zod';
import { Permit } from '../events/authority';
import { Effort } from '../events/transcript';
import { MODES } from '../vocabulary/enumerations';
import { id, instant, list, scopes, view } from './view';

export const DelegationTerms = view('DelegationTerms', {
  enabled: z.boolean(),
  agent: z
    .string()
    .nullable()
    .describe("This agent's tools, clearance, instructions and limits hold offline."),
  ttlSeconds: z.int().nullable(),
  approvals: z.boolean().describe('A person at the device may approve its calls offline.'),
  issuedBy: id.optional().describe('This key or device enabled it.'),
  expiresAt: instant
    .nullable()
    .describe('The last delegation that was issued expires then. The device may still hold it.'),
});
export type DelegationTerms = z.infer<typeof DelegationTerms>;

export const DelegationView = view('Delegation', {
  version: z.literal(1),
  principalId: id,
  deviceId: id,
  slug: z.string(),
  publicKey: z.string().describe('The device signs its trail with this key.'),
  scopes,
  agent: z.object({
    name: z.string(),
    version: z.int(),
    instructions: z.string().optional(),
    ...Permit.shape,
    mode: z.enum(MODES),
    limits: Effort,
  }),
  policy: z.record(z.string(), z.unknown()),
  approvalTtlSeconds: z.int(),
  callTimeoutSeconds: z.int(),
  issuedAt: instant,
  expiresAt: instant,
  key: z.string().describe('The core signs the delegation, and its seals, with this key.'),
  signature: z.string(),
});
export type DelegationView = z.infer<typeof DelegationView>;

export const FINDINGS = {
  edited: 'is not as the key of the device signed it',
  gap: 'follows entries that are missing',
  fork: 'does not continue the entries that were seen before it',
  delegation: 'rests on no delegation that the core signed for this device and key',
  verdict: "holds another verdict than the gate's",
  unauthorized: 'runs a call that the gate and the approvals did not let pass',
  expired: 'is work done after the delegation had expired',
  revoked: 'is work done after the device or its delegation had been revoked',
  clock: 'was written by a clock that had gone backwards',
} as const;

const finding = z.object({
  kind: z.enum(Object.keys(FINDINGS) as [keyof typeof FINDINGS]),
  seq: z.int().describe('The finding concerns the entry with this number.'),
});
export type Finding = z.infer<typeof finding>;

export const TrailReport = view('TrailReport', {
  trailId: id.describe('Its stream is `trail-<id>`.'),
  entries: z.int(),
  findings: list(finding).describe('At most the first hundred are listed.'),
  findingCount: z.int(),
});

export const TrailTip = z.object({ seq: z.int(), hash: z.string() });
export type TrailTip = z.infer<typeof TrailTip>;

export const ErasedTrails = view('ErasedTrails', {
  tips: z.array(TrailTip).describe('Each names the last entry of an erased trail.'),
});
export type ErasedTrails = z.infer<typeof ErasedTrails>;

export const TrailReceipt = view('TrailReceipt', {
  received: z.int().describe('The core holds this many entries. Continue the upload from there.'),
  report: TrailReport.nullable().describe('This is null until the core has all entries.'),
});
export type TrailReceipt = z.infer<typeof TrailReceipt>;
