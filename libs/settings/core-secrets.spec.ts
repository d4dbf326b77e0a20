import { CHANNELS } from '#libs/adapters/channels';
import { scratchFile } from '../../test/support/scratch';
import { CoreSecrets, DeploymentKey, Environment, Settings } from '.';

it('hides the credentials of models, chats and stores, but no common word that serves as one', () => {
  const secrets = [
    'key-of-a-hosted-model',
    '123:token-of-the-bot',
    'p@ssword-of-the-database',
    'key-of-an-mcp-server',
  ];
  const settings = new Settings(
    new Environment({
      ANTHROPIC_API_KEY: secrets[0],
      OPENAI_API_KEY: 'lm-studio',
      THROUGHLINE_CONFIG: scratchFile(
        'c.yaml',
        `surfaces: {telegram: {token: '${secrets[1]}'}}\nmcpServers: {db: {command: x, env: {AUTH_MODE: disabled, API_KEY: ${secrets[3]}}}}`,
      ),
      DATABASE_URL: `postgres://app:${encodeURIComponent(secrets[2])}@one,two/db`,
    }),
    CHANNELS,
  );
  const { redact } = new CoreSecrets(new DeploymentKey('k'.repeat(32)), settings);
  expect(redact(`${secrets.join(' ')} lm-studio disabled`)).toBe(
    `${'[secret] '.repeat(4)}lm-studio disabled`,
  );
});
