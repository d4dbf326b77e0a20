import type { ChannelDeclaration } from '../channel';
import { settings, type MailConfig } from './settings';

export const email: ChannelDeclaration<MailConfig> = {
  kind: 'email',
  settings,
  open: async (config, context) => new (await import('./email.js')).Email(config, context),
};
