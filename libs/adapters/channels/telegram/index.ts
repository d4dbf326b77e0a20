import { z } from 'zod';
import { apiRoot, secret, surfaceFields } from '#libs/settings';
import type { ChannelDeclaration } from '../channel';

const settings = z.strictObject({
  ...surfaceFields,
  token: secret.describe("The bot's token."),
  apiRoot: apiRoot.default('https://api.telegram.org').describe('The base URL of the Bot API.'),
});

export const telegram: ChannelDeclaration<z.infer<typeof settings>> = {
  kind: 'telegram',
  settings,
  open: async (config) => new (await import('./telegram.js')).Telegram(config),
};
