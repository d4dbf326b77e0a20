import { z } from 'zod';
import { id, list, view } from '../views/view';
import { CREDENTIAL_KINDS } from '../vocabulary/enumerations';
import type { Infer } from './declaration';

/** A credential acts for a principal. A pairing has no token: its surface vouches for the sender. */
export const Credential = view('Credential', {
  kind: z.enum([...CREDENTIAL_KINDS, 'pairing']),
  id,
  principalId: id,
});
export type Credential = Infer<typeof Credential>;

export const Reading = z.object({ stream: z.string(), revision: z.int() });
export type Reading = Infer<typeof Reading>;

export const Permit = z.object({
  tools: list(z.string()),
  clearance: z
    .object({ level: z.string().optional(), compartments: z.array(z.string()) })
    .nullable()
    .describe("Null means that the agent has the policy's clearance."),
});
export type Permit = Infer<typeof Permit>;
