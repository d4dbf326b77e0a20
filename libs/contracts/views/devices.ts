import { z } from 'zod';
import { EFFECTS } from '../vocabulary/enumerations';
import { deviceKind } from './device-kind';
import { TrailReport } from './delegations';
import { Origin } from './identity';
import { id, instant, list, roles, scopes, secret, status, view } from './view';

export const ToolView = view('Tool', {
  name: z.string(),
  description: z.string(),
  inputSchema: z
    .record(z.string(), z.unknown())
    .describe("A call's arguments must fit this JSON Schema."),
  effect: z
    .enum(EFFECTS)
    .describe('The effect decides which scope a call needs, and in which modes it asks.'),
  idempotent: z
    .boolean()
    .optional()
    .describe('If true, a call whose result was lost may be made again.'),
  timeoutMs: z.int().optional(),
  deviceId: id
    .nullable()
    .optional()
    .describe('This device lends the tool. A tool of the core has none.'),
});
export type ToolView = z.infer<typeof ToolView>;

export const IssuedDevice = view('IssuedDevice', { id, slug: z.string(), token: secret });
export type IssuedDevice = z.infer<typeof IssuedDevice>;

export const EnrollmentView = view('Enrollment', {
  code: secret,
  url: z.string().describe('A browser that opens this link redeems the code, and signs in.'),
  expiresAt: instant,
});

export const DeviceView = view('Device', {
  id,
  name: z.string(),
  slug: z.string().describe('Sessions know its tools as `device.<slug>.<name>`.'),
  kind: deviceKind,
  enrolledBy: id.describe('This key or device enrolled it.'),
  enrolledAt: instant,
  status,
  manager: z.boolean().describe('A manager may enrol, change and revoke other devices.'),
  shared: z.boolean().describe('A shared device sees only the conversations opened on it.'),
  roles,
  presence: z.enum(['online', 'offline']).describe('A device is online while it has a link open.'),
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
