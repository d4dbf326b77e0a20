import { execFileSync } from 'node:child_process';
import { readFileSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { parse } from 'yaml';
import { DataFolder, DeploymentKey, Environment } from '#libs/settings';
import { scratchFile, scratchFolder } from '../../../test/support/scratch';
import {
  assertRestoredSettingsAreSet,
  decryptSettings,
  encryptedSettingsOf,
  restoreSettings,
} from '.';

const key = new DeploymentKey('the deployment key of this test');
const text = (file) => readFileSync(file, 'utf8');

async function saved(variables) {
  const environment = new Environment({ THROUGHLINE_DATA_DIR: scratchFolder(), ...variables });
  return decryptSettings((await encryptedSettingsOf(environment, key)).encrypted, key);
}

/** Restores into a new folder, and returns the variables that a shell gets from the script. */
async function restored(settings, variables = {}) {
  const folder = scratchFolder();
  const environment = new Environment({ THROUGHLINE_DATA_DIR: folder, ...variables });
  const script = await restoreSettings(settings, environment);
  const print = [
    '-c',
    '. "$1" && "$2" -p "JSON.stringify(process.env)"',
    '',
    script,
    process.execPath,
  ];
  return { folder, env: script && JSON.parse(execFileSync('/bin/sh', print, { env: {} })) };
}

it("brings back the machine's tokens and nothing else of its data folder", async () => {
  const old = new DataFolder(scratchFolder());
  const tokens = ['devices/0a.token', 'mail-0b.token', 'owner.token'];
  for (const name of [...tokens, 'deployment.key', 'login.json', 'journal/1/a.json'])
    await old.write(name, `the old ${name}`);
  const { folder, env } = await restored(await saved({ THROUGHLINE_DATA_DIR: old.path }));
  expect(env).toBeUndefined();
  expect(readdirSync(folder, { recursive: true }).sort()).toEqual(['devices', ...tokens]);
  expect(text(path.join(folder, 'owner.token'))).toBe('the old owner.token');
});

it('brings back the variables as they were, but never leads to the old database', async () => {
  const OPENAI_API_KEY = `it's "$(odd)"\nexport THROUGHLINE_HOST=0.0.0.0`;
  const DATABASE_URL = 'postgres://old\nexport THROUGHLINE_HOST=0.0.0.0';
  const settings = await saved({ OPENAI_API_KEY, DATABASE_URL, THROUGHLINE_PORT: '1', OTHER: 'x' });
  const { env } = await restored(settings, { THROUGHLINE_PORT: '2' });
  expect(env).toMatchObject({ OPENAI_API_KEY, THROUGHLINE_PORT: '2' });
  for (const name of ['DATABASE_URL', 'THROUGHLINE_HOST', 'OTHER'])
    expect(env[name]).toBeUndefined();
  const elsewhere = { DATABASE_URL: 'postgres://new' };
  expect((await restored(settings, elsewhere)).env).toMatchObject(elsewhere);
});

it('lets no server start without the restored settings', async () => {
  const OPENAI_API_KEY = `it's\nexport OTHER=1`;
  const THROUGHLINE_CONFIG = scratchFile('config.yaml', 'policy: { deletion: deny }');
  const { env, folder } = await restored(await saved({ OPENAI_API_KEY, THROUGHLINE_CONFIG }));
  await assertRestoredSettingsAreSet(new Environment(env));
  await expect(
    assertRestoredSettingsAreSet(new Environment({ THROUGHLINE_DATA_DIR: folder })),
  ).rejects.toThrow(/not set: THROUGHLINE_CONFIG, OPENAI_API_KEY\. Run "\. .*settings.sh"/);
});

it('brings back the configuration with all that it names, and without the old bucket', async () => {
  const THROUGHLINE_CONFIG = scratchFile(
    'config.yaml',
    `\ufeffpolicy: { deletion: deny }\r
artifacts: { s3: { bucket: old } }\r
providers: { own: { keyVariable: OWN_KEY } }\r
push: { apns: { keyFile: ${scratchFile('apns.p8', 'the push key')} } }\r
mcpServers:\r
  a: { envFile: a.env, args: ['--token=\${file:token}', '\${env:A_TOKEN}'] }\r
  b: { envFile: gone.env }`,
  );
  const beside = (name) => path.join(path.dirname(THROUGHLINE_CONFIG), name);
  for (const name of ['a.env', 'token']) writeFileSync(beside(name), `the ${name}`);
  const named = { OWN_KEY: 'one', A_TOKEN: 'two' };
  const THROUGHLINE_TLS_KEY = scratchFile('key.pem', 'the TLS key');
  const settings = await saved({ THROUGHLINE_CONFIG, THROUGHLINE_TLS_KEY, ...named });
  expect(settings.unsaved).toEqual([beside('gone.env')]);

  const { env, folder } = await restored(settings);
  expect(env).toMatchObject(named);
  const { policy, artifacts, push, mcpServers } = parse(text(env.THROUGHLINE_CONFIG));
  expect([policy, artifacts]).toEqual([{ deletion: 'deny' }, undefined]);
  const [, token] = /^--token=\$\{file:(.*)\}$/.exec(mcpServers.a.args[0]);
  const files = [env.THROUGHLINE_TLS_KEY, push.apns.keyFile, mcpServers.a.envFile, token];
  expect(files.map(text)).toEqual(['the TLS key', 'the push key', 'the a.env', 'the token']);
  for (const file of files)
    expect([file.startsWith(folder), statSync(file).mode & 0o777]).toEqual([true, 0o600]);
});

it('keeps the saved sections that the configuration of the restore lacks', async () => {
  const config = (text) => ({ THROUGHLINE_CONFIG: scratchFile('config.yaml', text) });
  const settings = await saved(config('policy: { deletion: deny }\nlimits: { stepsPerRun: 1 }'));
  const given = config(
    '\ufeffartifacts: { s3: { bucket: new } }\r\nlimits: {}\r\nmcpServers: { a: { envFile: a.env } }',
  );
  const { env } = await restored(settings, given);
  expect(parse(text(env.THROUGHLINE_CONFIG))).toEqual({
    policy: { deletion: 'deny' },
    limits: {},
    artifacts: { s3: { bucket: 'new' } },
    mcpServers: { a: { envFile: path.join(path.dirname(given.THROUGHLINE_CONFIG), 'a.env') } },
  });
  const whole = config('policy: {}\nlimits: {}');
  expect((await restored(settings, whole)).env).toMatchObject(whole);
});

it('writes paths that hold wherever the server is started', async () => {
  const settings = await saved({ THROUGHLINE_PROJECTIONS: 'mine' });
  expect((await restored(settings, { THROUGHLINE_PORT: '1' })).env).toMatchObject({
    THROUGHLINE_PROJECTIONS: path.resolve('mine'),
  });
});
