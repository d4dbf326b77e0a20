import { assertFoundedWith, type Deployment } from '#libs/identity';
import { BadSetting, DEPLOYMENT_KEY_FILE, DeploymentKey, type Settings } from '#libs/settings';

/** Only a new log gets a new key. An existing log works only with the key that it began with. */
export async function deploymentKeyFor(
  deployment: Deployment | undefined,
  { secret: given, dataFolder }: Settings,
): Promise<DeploymentKey> {
  if (!deployment)
    return new DeploymentKey(given ?? (await dataFolder.secret(DEPLOYMENT_KEY_FILE)));
  const secret = given ?? (await dataFolder.read(DEPLOYMENT_KEY_FILE));
  if (secret === undefined)
    throw new BadSetting(
      `This log's deployment key is missing. Restore ${dataFolder.pathOf(DEPLOYMENT_KEY_FILE)} from a backup's .key file or from the first node, or set THROUGHLINE_SECRET to the key.`,
    );
  const key = new DeploymentKey(secret);
  assertFoundedWith(key, deployment);
  return key;
}
