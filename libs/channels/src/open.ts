import type { ChannelKind } from '#libs/protocol';
import type { SurfacesConfig } from '#libs/settings';
import type { Channel } from './channel';

type Configs = { [Kind in ChannelKind]: NonNullable<SurfacesConfig[Kind]> };

/** Each library is loaded only where its channel is configured. */
const ADAPTERS: { [Kind in ChannelKind]: (config: Configs[Kind]) => Promise<Channel> } = {
  telegram: async (config) => new (await import('./telegram.js')).Telegram(config),
  slack: async (config) => new (await import('./slack.js')).Slack(config),
  email: async (config) => new (await import('./mail/mail.js')).Mail(config),
};

export function openChannel<Kind extends ChannelKind>(
  kind: Kind,
  config: Configs[Kind],
): Promise<Channel> {
  return ADAPTERS[kind](config);
}
