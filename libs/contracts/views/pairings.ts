import { z } from 'zod';
import { id, instant, scopes, secret, status, view } from './view';

const granted = {
  scopes: scopes.describe('A guest never has the scopes for approvals.'),
  guest: z.boolean().describe('A guest is not the principal, so their messages taint a session.'),
};

export const PairingCode = view('PairingCode', { code: secret, ...granted, expiresAt: instant });
export type PairingCode = z.infer<typeof PairingCode>;

export const PairingView = view('Pairing', {
  id,
  deviceId: id.describe("This device is the pairing's surface."),
  sender: z.object({
    id: z.string().describe('The channel knows the sender by this id or mail address.'),
    name: z.string().nullable().describe('The sender chose this name.'),
  }),
  ...granted,
  status,
  issuedBy: id.describe('This key or device made its code.'),
  pairedAt: instant,
});
export type PairingView = z.infer<typeof PairingView>;
