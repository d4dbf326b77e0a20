import { scratchFile } from '../../../test/support/scratch';
import { readMcpConfig } from './mcp-config';

function read(content) {
  const reports = [];
  const servers = readMcpConfig(scratchFile('mcp.json', content), { KEY: 'k' }, (it) =>
    reports.push(it),
  );
  return { servers: Object.fromEntries(servers), reports };
}

const TEXT = `\ufeff{\r
  // Mine.\r
  "mcpServers": {\r
    "my files.v2": { "command": "npx", "args": ["https://a.test//b", 8080,], "autoApprove": [], }, /* ok */\r
    "off": { "disabled": true },\r
  },\r
}`;

it.each([TEXT, Buffer.from(TEXT, 'utf16le'), TEXT.replace('mcpServers', 'servers')])(
  'reads the file that people have (%#)',
  (content) => {
    expect(read(content)).toEqual({
      servers: {
        my_files_v2: expect.objectContaining({
          command: 'npx',
          args: ['https://a.test//b', '8080'],
          trustHints: false,
        }),
      },
      reports: [],
    });
  },
);

it('fills in variables, and names those that are not set', () => {
  const env = { a: '${KEY}', b: '${env:KEY}', c: '${NONE:-x}', d: '${NONE}' };
  expect(read(JSON.stringify({ mcpServers: { s: { command: 'c', env } } }))).toMatchObject({
    servers: { s: { env: { a: 'k', b: 'k', c: 'x', d: '${NONE}' } } },
    reports: [expect.stringMatching(/s uses NONE, which is not set/)],
  });
});

it.each([
  ['null', /line 2: .* bad: it must be a mapping/],
  ['{}', /line 2: .* must have either a command or a url/],
  ['{"command": "c",\n"args": "a b"}', /line 3: .* args must be a list/],
  ['{"command": "c", "throughline": {\n"trustHint": true}}', /line 3: .* Did you mean trustHints/],
  [
    '{"command": "c", "throughline": {"effects": {"t": "readonly"}}}',
    /effects.t must be read or write/,
  ],
])('leaves out only the server written as %s', (server, why) => {
  const { servers, reports } = read(
    `{"mcpServers": {"good": {"command": "c"},\n"bad": ${server}}}`,
  );
  expect(Object.keys(servers)).toEqual(['good']);
  expect(reports).toEqual([expect.stringMatching(why)]);
});

it.each([
  ['{"mcpServers": {\n"a": {} "b": {}}}', /line 2: this is not JSON \(comma expected\)/],
  ['', /line 1: this is not JSON/],
  ['{"mcpservers": {}}', /has no "mcpServers" object/],
  ['[]', /has no "mcpServers" object/],
])('refuses %j', (content, why) => {
  expect(() => read(content)).toThrow(why);
});
