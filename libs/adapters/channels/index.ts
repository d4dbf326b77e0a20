import { declareChannelKinds } from '#libs/contracts';
import type { ChannelDeclaration } from './channel';
import * as channels from './channels';

export * from './buttons';
export * from './channel';
export * from './inbound';
export * from './outbound';

export const CHANNELS: readonly ChannelDeclaration[] = Object.values(channels);
export const DEVICE_KINDS = declareChannelKinds(CHANNELS.map(({ kind }) => kind));
