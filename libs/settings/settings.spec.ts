import { z } from 'zod';
import { CHANNELS } from '#libs/adapters/channels';
import { examplesIn } from '../../test/support/manual';
import { scratchFile } from '../../test/support/scratch';
import { BadSetting, Environment } from './environment';
import { Settings } from './settings';
import { secret, surfaceFields } from './surfaces';

const settingsOf = (variables) => new Settings(new Environment(variables), CHANNELS);
const configured = (content) =>
  settingsOf({ THROUGHLINE_CONFIG: scratchFile('config.yaml', content) });

it('needs nothing, and takes an empty variable for an unset one', () => {
  expect(settingsOf({ THROUGHLINE_PORT: '' })).toMatchObject({
    port: 4180,
    host: '127.0.0.1',
    limits: { approvalTtlSeconds: 86_400 },
  });
});

it.each([
  [{ THROUGHLINE_PROT: '1' }, /THROUGHLINE_PROT.*Did you mean THROUGHLINE_PORT/],
  [{ THROUGLINE_DATA_DIR: 'x' }, /Did you mean THROUGHLINE_DATA_DIR/],
  [{ THROUGHLINE_PORT: '80a' }, /THROUGHLINE_PORT must be a number/],
  [{ THROUGHLINE_PORT: '70000' }, /THROUGHLINE_PORT must be a number/],
  [{ THROUGHLINE_PUBLIC_URL: 'example.test:80' }, /THROUGHLINE_PUBLIC_URL must be a URL/],
  [{ DATABASE_URL: 'mysql://u:hunter2@h/d' }, /^DATABASE_URL must be a URL(?!.*hunter2)/],
  [{ EVENTSTORE_URL: 'http://127.0.0.1:2113' }, /EVENTSTORE_URL must be/],
  [{ THROUGHLINE_STREAM_PREFIX: '$a' }, /THROUGHLINE_STREAM_PREFIX/],
  [{ THROUGHLINE_SECRET: 'short' }, /at least 32/],
  [{ THROUGHLINE_TLS_CERT: __filename }, /must be set together/],
  [{ THROUGHLINE_TLS_CERT: __filename, THROUGHLINE_TLS_KEY: __filename }, /not a PEM certificate/],
  [{ THROUGHLINE_TRUST_PROXY: '10.0.0.0/33' }, /THROUGHLINE_TRUST_PROXY/],
  [{ THROUGHLINE_MODEL: 'llama' }, /THROUGHLINE_MODEL must be/],
  [{ THROUGHLINE_MODEL: 'compatible/llama' }, /needs THROUGHLINE_MODEL_URL/],
  [{ THROUGHLINE_MODEL: 'anthropic/x' }, /no ANTHROPIC_API_KEY/],
  [{ THROUGHLINE_MODEL: 'openai/x', OPENAI_API_KEY: 'hunter\n2' }, /^The key(?!.*hunter)/],
  [{ THROUGHLINE_CORS_ORIGINS: 'app.example.com' }, /must list origins/],
  [{ THROUGHLINE_LOG_LEVEL: 'loud' }, /must be one of/],
  [{ THROUGHLINE_CONFIG: '/no/such/file' }, /THROUGHLINE_CONFIG cannot be read/],
])('refuses %j', (variables, message) => {
  expect(() => settingsOf(variables)).toThrow(BadSetting);
  expect(() => settingsOf(variables)).toThrow(message);
});

it('only notes a variable that is no slip for one of ours', () => {
  expect(settingsOf({ THROUGHLINE_SERVICE_HOST: 'x' }).ignoredVariables).toEqual([
    'THROUGHLINE_SERVICE_HOST',
  ]);
});

describe('the configuration file', () => {
  const text = '# Shorter.\r\nlimits:\r\n  approvalTtlSeconds: 60\r\n';

  const secondRule = (...lines) =>
    `policy:\n  rules:\n    - { tools: '*', verdict: ask }\n    - ${lines.join('\n      ')}\n`;

  it.each([
    ['UTF-8 with a mark', `\ufeff${text}`],
    ['UTF-16', Buffer.from(`\ufeff${text}`, 'utf16le')],
    ['Windows-1252', Buffer.from(`# Z\xfcrich, 5 \x80\r\n${text}`, 'latin1')],
  ])('is read as %s', (_, content) => {
    expect(configured(content).limits).toMatchObject({
      approvalTtlSeconds: 60,
      callTimeoutSeconds: 300,
    });
  });

  it.each(['guides/agents.md', 'guides/models.md', 'guides/mcp.md', 'guides/artifacts.md'])(
    'may hold the sample in %s',
    (page) => {
      const [sample] = examplesIn(page, 'yaml');
      const file = scratchFile('config.yaml', sample);
      const { limits } = settingsOf({
        THROUGHLINE_CONFIG: file,
        WORK_MODEL_KEY: 'k',
        TICKETS_TOKEN: 't',
        S3_SECRET: 's',
      });
      expect(limits).toEqual(settingsOf({}).limits);
    },
  );

  it.each([
    ['telegram', 'token'],
    ['slack', 'botToken'],
    ['email', 'smtp.password'],
  ])("may hold the manual's %s surface", (kind, secret) => {
    const sample = examplesIn(`guides/${kind}.md`, 'yaml').find((it) => it.includes('surfaces:'));
    const names = ['TELEGRAM_TOKEN', 'SLACK_APP_TOKEN', 'SLACK_BOT_TOKEN', 'MAIL_PASSWORD'];
    const variables = Object.fromEntries(names.map((name) => [name, 'secret']));
    const { surfaces } = settingsOf({
      ...variables,
      THROUGHLINE_CONFIG: scratchFile('config.yaml', sample),
    });
    expect(surfaces[kind]).toHaveProperty(secret, 'secret');
    expect(() => configured(sample)).toThrow(/^surfaces\.\S+ uses \w+, which is not set/);
  });

  it('takes the settings of any channel that it is given, and of no other', () => {
    const matrix = {
      kind: 'matrix',
      settings: z.strictObject({ ...surfaceFields, token: secret }),
    };
    const file = scratchFile('config.yaml', 'surfaces: {matrix: {token: "${MATRIX_TOKEN}"}}');
    const environment = new Environment({ THROUGHLINE_CONFIG: file, MATRIX_TOKEN: 'abc' });
    expect(new Settings(environment, [...CHANNELS, matrix]).surfaces).toEqual({
      matrix: { agent: 'default', token: 'abc' },
    });
    expect(() => new Settings(environment, CHANNELS)).toThrow(/surfaces.matrix is not a known/);
  });

  it('spells private hosts as a URL does, and refuses what no transport could use', () => {
    const { push } = configured("push: { allowPrivateHosts: [NTFY.lan., '::1', 10.0.0.1] }");
    expect(push.allowPrivateHosts).toEqual(['ntfy.lan', '[::1]', '10.0.0.1']);
    for (const host of ['lan:80', 'http://lan', '10.0.0.0/8'])
      expect(() => configured(`push: { allowPrivateHosts: ['${host}'] }`)).toThrow(
        /no scheme, port or range/,
      );
    expect(() => configured(`push: { fcm: { serviceAccountFile: ${__filename} } }`)).toThrow(
      /must be the JSON file/,
    );
  });

  it.each(['', '# nothing yet\n', 'limits:\n', 'policy:\n  rules:\n'])(
    'may hold just %j',
    (content) => {
      expect(configured(content).limits.approvalTtlSeconds).toBe(86_400);
    },
  );

  it.each([
    [
      'limits:\n  stepsPerRun: 1\n  aprovalTtlSeconds: 1\n',
      /line 3: limits.aprovalTtlSeconds is not a known setting. Did you mean approvalTtlSeconds/,
    ],
    ['\nlimits:\n  stepsPerRun: many\n', /line 3: limits.stepsPerRun must be a number/],
    ['limits:\n  stepsPerRun: 1\n  stepsPerRun: 2\n', /line 3: .*unique/],
    ['policy:\n  modes: [auto]\n', /line 2: policy.modes must include ask/],
    [
      'policy:\n  posture:\n    network: allow\n',
      /line 3: policy.posture.network must be deny or ask/,
    ],
    [
      'policy:\n  levels: [a]\n  clearance:\n    level: b\n',
      /line 4: .* names b, which is not among .* levels \(a\)/,
    ],
    [secondRule('verdict: deny'), /line 4: policy.rules.tools is required/],
    [secondRule('tool: mcp.a.b', 'verdict: deny'), /line 4: .* Did you mean tools/],
    [secondRule('tools: mcp.a.b'), /line 4: policy.rules says nothing/],
    [
      secondRule('tools: *.b', 'verdict: deny'),
      /line 4: text that begins with \* needs quotes: '\*.b'/,
    ],
    ...['write_file', 'laptop.shell', 'device.Laptop.shell', 'device.laptop', 'laptop*'].map(
      (tools) => [secondRule('verdict: deny', `tools: ${tools}`), /line 5: .* can match no tool/],
    ),
    [
      'providers:\n  own:\n    keyVariable: sk-secret\n',
      /line 3: (?!.*sk-secret).* not the key itself/,
    ],
    ['providers:\n  own:\n    api: compatible\n', /line 2: providers.own.url is required/],
    ['models:\n  llama: {}\n', /line 2: models.llama must be named <provider>/],
    [
      'budget:\n  zzz: 1\n',
      /budget.zzz is not a known setting. The valid names are dailyTokens and dailyCost\.$/,
    ],
    ['models:\n  openia/x: {}\n', /line 2: models.openia.x names an unknown provider/],
    ['mcpServers:\n  a.b: { command: x }\n', /line 2: .* must be a name/],
    ['mcpServers:\n  a: { args: [] }\n', /line 2: .* either a command or a url/],
    ['mcpServers:\n  a: { url: "${NOWHERE}" }\n', /mcpServers.a uses NOWHERE, which is not set/],
    [
      secondRule('verdict: deny', 'tools:', '  - mcp.a.b', '  - a.(b|c)'),
      /line 7: .* must be the name of a tool/,
    ],
    [secondRule('tools: mcp.a.b', 'verdict: allow'), /line 5: .* must be deny or ask/],
    [secondRule('tools: mcp.a.b', 'verdict:'), /line 5: .* must be deny or ask/],
    [secondRule('tools: mcp.a.b', 'reachesNetwork: no'), /line 5: .* must be true or false/],
    [secondRule('tools: mcp.a.b', 'compartments: x'), /line 5: .* names x/],
    [secondRule('tools: mcp.a.b', 'otherwise: ask'), /line 5: .* no meaning without arguments/],
    [secondRule('tools: mcp.a.b', 'arguments:', '  p: {}'), /line 6: .* either paths or hosts/],
    [
      secondRule('tools: mcp.a.b', 'arguments:', '  p:', '    paths: a/*.md'),
      /line 7: .* takes no wildcard/,
    ],
    [
      secondRule('tools: mcp.a.b', 'arguments:', '  p:', '    hosts: https://a.test'),
      /line 7: .* no scheme/,
    ],
    ['- limits\n', /line 1: the file must be a mapping/],
  ])('names the line of the mistake in %j', (content, message) => {
    expect(() => configured(content).checkRules()).toThrow(message);
  });
});
