import { z } from 'zod';
import { CREDENTIAL_KINDS } from '../vocabulary/enumerations';
import { deviceKind } from './device-kind';
import { flag, id, instant, list, roles, scopes, secret, status, view } from './view';

export const via = z.strictObject({
  name: z.string().min(1).max(200),
  id: z
    .string()
    .regex(/^[\w-]{1,64}$/, 'must be 1 to 64 letters, digits, _ or -')
    .describe('This keeps programs of one name apart.'),
});
export type Via = z.infer<typeof via>;

export const Origin = view('Origin', {
  kind: z
    .string()
    .describe('This is a word such as `key`, `device`, `pairing`, `schedule` or `agent`.'),
  id,
  via: via
    .optional()
    .describe('This program says that it spoke through the key or device. Nothing verifies that.'),
});
export type Origin = z.infer<typeof Origin>;

export const NamedOrigin = view('NamedOrigin', {
  kind: z.string(),
  id,
  name: z.string(),
  deviceKind: deviceKind
    .nullable()
    .describe('A pairing has the kind of its surface, and a key has null.'),
});
export type NamedOrigin = z.infer<typeof NamedOrigin>;

export const Me = view('Me', {
  principalId: id,
  deviceId: id.optional(),
  keyId: id.optional(),
  roles,
  manager: z.boolean().describe('The caller may manage the devices of its principal.'),
  shared: flag('The caller is a device that sees only the conversations opened on it.'),
  scopes,
});

export const Issued = view('Issued', { id, token: secret });
export type Issued = z.infer<typeof Issued>;

export const Granted = view('Granted', { id, scopes });
export type Granted = z.infer<typeof Granted>;

export const Revoked = view('Revoked', { id, status: z.literal('revoked') });
export type Revoked = z.infer<typeof Revoked>;

export const IssuedItem = view('IssuedItem', {
  id: id.describe('Put this id into `keep` to spare the item.'),
  kind: z.enum(['device', 'key', 'pairing', 'push', 'delegation']),
  name: z.string().describe('A push target or a delegation has the name of its device.'),
  issuedBy: id,
});
export type IssuedItem = z.infer<typeof IssuedItem>;

export const RevocationPreview = view('RevocationPreview', {
  items: list(IssuedItem).describe('These would be revoked too. Each is listed after its issuer.'),
  mayKeep: z.boolean().describe('If true, the caller may spare any of them.'),
});
export type RevocationPreview = z.infer<typeof RevocationPreview>;

export const KeyView = view('Key', {
  id,
  principalId: id,
  name: z.string(),
  roles,
  agent: z.string().nullable().describe('A key with the role `worker` serves this agent.'),
  status,
  issuedBy: id.nullable().describe('The first key and a recovered one have no issuer.'),
  createdAt: instant,
});
export type KeyView = z.infer<typeof KeyView>;

export const ScopesView = view('Scopes', {
  id,
  principalId: id,
  kind: z.enum(CREDENTIAL_KINDS),
  status,
  granted: scopes,
  effective: scopes.describe(
    'The credential can use these now: those that its principal holds too.',
  ),
});
export type ScopesView = z.infer<typeof ScopesView>;
