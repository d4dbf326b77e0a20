import { z } from 'zod';
import { apiRoot, secret, surfaceFields } from '#libs/settings';
import type { ChannelDeclaration } from '../channel';

const settings = z.strictObject({
  ...surfaceFields,
  appToken: secret.describe('The app-level token, which starts with `xapp-`.'),
  botToken: secret.describe("The bot's token, which starts with `xoxb-`."),
  apiRoot: apiRoot.default('https://slack.com/api').describe("The base URL of Slack's API."),
});

export const slack: ChannelDeclaration<z.infer<typeof settings>> = {
  kind: 'slack',
  settings,
  commandHint:
    'Slack keeps a leading slash for itself, so write a command such as /help as "/throughline help", or with a space before it.',
  open: async (config, { log }) => new (await import('./slack.js')).Slack(config, log),
};
