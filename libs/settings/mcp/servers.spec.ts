import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { scratchFile } from '../../../test/support/scratch';
import { Environment } from '../environment';
import { Settings } from '../settings';

function serverOf(entry) {
  const file = scratchFile('config.yaml', JSON.stringify({ mcpServers: { a: entry } }));
  writeFileSync(path.join(path.dirname(file), '.env'), 'TOKEN=t');
  const { mcpServers } = new Settings(new Environment({ THROUGHLINE_CONFIG: file }), []);
  return { ...mcpServers.get('a'), folder: path.dirname(file) };
}

it("takes another host's entry, with the file's folder as its project", () => {
  const { folder, args, env } = serverOf({
    command: 'c',
    args: ['${workspaceFolder}'],
    envFile: '.env',
  });
  expect({ args, env }).toEqual({ args: [folder], env: { TOKEN: 't' } });
  expect(serverOf({ httpUrl: 'https://a.test/mcp' }).url).toBe('https://a.test/mcp');
});

it.each([
  [{ command: 'c', env: { KEY: '${input:key}' } }, /mcpServers.a uses \$\{input:key\}, which only/],
  [{ command: 'c', envFile: 'none.env' }, /mcpServers.a cannot be read: .*none.env/],
])('refuses %j', (entry, why) => {
  expect(() => serverOf(entry)).toThrow(why);
});
