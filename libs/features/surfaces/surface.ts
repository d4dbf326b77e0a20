import { CHANNELS, type Channel, type ChannelContext } from '#libs/adapters/channels';
import type { Streams } from '#libs/eventing';
import { DEPLOYMENT_ID, deployments, derivedId } from '#libs/identity';
import type { Settings } from '#libs/settings';

export interface Surface {
  readonly id: string;
  readonly kind: string;
  readonly name: string;
  readonly principalId: string;
  readonly agent: string;
  readonly commandHint: string | undefined;
  open(context: ChannelContext): Promise<Channel>;
}

/** A surface's id does not depend on its credentials, so changing them keeps its pairings. */
export async function configuredSurfaces(
  { surfaces }: Settings,
  streams: Streams,
): Promise<Surface[]> {
  const firstPrincipalId =
    (await streams.load(deployments, DEPLOYMENT_ID)).state?.firstPrincipalId ?? '';
  return CHANNELS.flatMap((channel): Surface | [] => {
    const { kind, commandHint } = channel;
    const config = surfaces[kind];
    if (!config) return [];
    const { name = kind, principal: principalId = firstPrincipalId, agent } = config;
    const id = derivedId('surface', principalId, kind, name);
    const open: Surface['open'] = (context) => channel.open(config, context);
    return { id, kind, name, principalId, agent, commandHint, open };
  });
}
