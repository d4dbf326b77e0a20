import { readModelOf, type ReadModel } from '#libs/eventing';
import { agentsProjection } from './agents/projection';
import { approvalsProjection } from './approvals/projection';
import { callsProjection } from './calls/projection';
import { devicesProjection } from './devices/projection';
import { keysProjection } from './keys/projection';
import { presenceProjection } from './presence/projection';
import { runsProjection } from './runs/projection';
import { scopesProjection } from './scopes/projection';
import { sessionsProjection } from './sessions/projection';
import { usageProjection } from './usage/projection';

export const READ_MODELS: readonly ReadModel[] = [
  readModelOf(sessionsProjection),
  readModelOf(presenceProjection),
  readModelOf(scopesProjection),
  readModelOf(approvalsProjection),
  readModelOf(devicesProjection),
  readModelOf(keysProjection),
  readModelOf(runsProjection),
  readModelOf(callsProjection),
  readModelOf(agentsProjection),
  readModelOf(usageProjection),
];
