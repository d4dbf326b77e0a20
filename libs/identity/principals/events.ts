import { z } from 'zod';
import { declareStream, event, id, roles, scopes, type EventOf, type Infer } from '#libs/contracts';
import { budgetFields } from '#libs/settings';
import { revocationEvent } from './cascade';

const NewKey = z.object({
  keyId: id,
  name: z.string(),
  roles,
  agent: z.string().optional().describe('A key with the role `worker` serves this agent.'),
  tokenHash: z.string(),
});
export type NewKey = Infer<typeof NewKey>;

export const PRINCIPAL_STREAM = declareStream(
  'principal-<id>',
  "It holds one principal's scopes, budget and keys, and the slugs of its devices.",
  {
    'principal.created': event('A principal was created.', {
      principalId: id,
      name: z.string(),
      scopes,
    }),
    'principal.scopes_changed': event(
      'The principal was granted these scopes in place of its old ones.',
      { principalId: id, scopes },
    ),
    'principal.budget_set': event(
      "The principal's budget departs from the deployment's in these fields.",
      { principalId: id, budget: z.object(budgetFields) },
    ),
    'principal.key_issued': event('A key was issued.', { principalId: id, ...NewKey.shape }),
    'principal.key_revoked': revocationEvent('A key was revoked, which is final.', {
      principalId: id,
      keyId: id,
    }),
    'principal.slug_claimed': event(
      'A device claimed a slug. This replaces the claim of a revoked device.',
      { principalId: id, slug: z.string(), deviceId: id },
    ),
  },
);

export type PrincipalEvent = EventOf<typeof PRINCIPAL_STREAM>;
