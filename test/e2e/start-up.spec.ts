import { run } from '../support/processes';
import { scratchFile } from '../support/scratch';

const HEAVY = /node_modules\/(@nestjs|@modelcontextprotocol|@exodus|ajv|pg|piscina|ws|yaml|zod)\//g;

async function heavyPackagesOf(command) {
  const listModules = scratchFile(
    'list-modules.cjs',
    "process.on('exit', () => console.error(Object.keys(require.cache).join()));",
  );
  const { stderr } = await run(command.split(' '), { NODE_OPTIONS: `--require ${listModules}` });
  expect(stderr).toContain('node_modules/commander/');
  return [...new Set(Array.from(stderr.matchAll(HEAVY), ([, name]) => name))];
}

it.each(['--help', 'devices list', 'chat'])('loads only the client for "%s"', async (command) => {
  expect(await heavyPackagesOf(command)).toEqual([]);
});

it.each(['device', 'edge status'])(
  'loads neither the server nor YAML for "%s"',
  async (command) => {
    const loaded = await heavyPackagesOf(command);
    expect(loaded).toContain('ws');
    expect(loaded.filter((name) => /nestjs|pg|yaml|modelcontextprotocol/.test(name))).toEqual([]);
  },
);

it('loads the parser of the configuration file, but not the server, to check a policy', async () => {
  const loaded = await heavyPackagesOf(`policy check ${scratchFile('config.yaml', '')}`);
  expect(loaded).toContain('yaml');
  expect(loaded).not.toContain('@nestjs');
});
