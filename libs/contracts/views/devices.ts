import { z } from 'zod';
import { EFFECTS } from '../vocabulary/enumerations';
import { deviceKind } from './device-kind';
import { TrailReport } from './delegations';
import { Origin } from './identity';
import { id, instant, list, roles, scopes, secret, status, view } from './view';

export const ToolView = view('Tool', {
  name: z.string(),
  description: z.string(),
  inputSchema: z.record(z.string(), z.unknown()),
  effect: z.enum(EFFECTS),
  idempotent: z.boolean().optional(),
  timeoutMs: z.int().optional(),
  deviceId: id.nullable().optional(),
});
export type ToolView = z.infer<typeof ToolView>;

export const IssuedDevice = view('IssuedDevice', { id, slug: z.string(), token: secret });
export type IssuedDevice = z.infer<typeof IssuedDevice>;

export const EnrollmentView = view('Enrollment', {
  code: secret,
  url: z.string(),
  expiresAt: instant,
});

export const DeviceView = view('Device', {
  id,
  name: z.string(),
  slug: z.string(),
  kind: deviceKind,
  enrolledBy: id.describe('This key or device enrolled it.'),
  enrolledAt: instant,
  status,
  manager: z.boolean(),
  shared: z.boolean().describe('A shared device sees only the conversations opened on it.'),
  roles,
  presence: z.enum(['online', 'offline']),
  onlineSince: instant.nullable(),
  lastSeenAt: instant.nullable(),
  scopes: scopes.describe(
    'The device was granted these. `GET /v1/scopes` also lists the effective ones.',
  ),
  capabilities: list(ToolView).describe('The device last registered these tools.'),
});
export type DeviceView = z.infer<typeof DeviceView>;

export const DeviceChange = view('DeviceChange', {
  revision: z.int(),
  type: z.string().describe('The event has this type, such as `device.attached`.'),
  at: instant,
  by: Origin.nullable(),
  scopes: scopes.optional().describe('The event set these scopes.'),
  reason: z.string().optional().describe('A link or a push transport ended for this reason.'),
  trail: TrailReport.optional().describe('The event reconciled this trail.'),
});
export type DeviceChange = z.infer<typeof DeviceChange>;
