import { z } from 'zod';
import { declareStream, event, id, type EventOf, type Infer } from '#libs/contracts';
import { Catalogue, type Aggregate } from '#libs/eventing';
import { BadSetting, type DeploymentKey } from '#libs/settings';

export const DEPLOYMENT_ID = 'main';

const Deployment = z.object({ firstPrincipalId: id, keyFingerprint: z.string() });
export type Deployment = Infer<typeof Deployment>;

const DEPLOYMENT_STREAM = declareStream(`deployment-${DEPLOYMENT_ID}`, 'Each log has one.', {
  'deployment.founded': event('The first node started, with this deployment key.', Deployment),
});
export type DeploymentEvent = EventOf<typeof DEPLOYMENT_STREAM>;

export const deployments: Aggregate<Deployment, DeploymentEvent> = {
  category: 'deployment',
  foldVersion: 1,
  events: new Catalogue(DEPLOYMENT_STREAM),
  evolve: (_, { data }) => data,
};

export function assertFoundedWith(key: DeploymentKey, deployment: Deployment | undefined): void {
  if (!deployment || deployment.keyFingerprint === key.fingerprint) return;
  throw new BadSetting(
    'This log was founded with another deployment key. Set THROUGHLINE_SECRET to that key, ' +
      'which the first node keeps in deployment.key in its data folder.',
  );
}
