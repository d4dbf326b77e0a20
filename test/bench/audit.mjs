// Times export, verify, import and rebuild on a log of the given size, with their peak memory:
//   node test/bench/audit.mjs 100000
// The log repeats one real conversation, an approved call on a device, under new session ids.
import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { chmodSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { Database } from '#libs/database';
import { EmbeddedPostgres } from '#libs/embedded-postgres';
import { PostgresStore, chain } from '#libs/event-store';
import { Log } from '#libs/logging';
import { DataFolder } from '#libs/settings';
import { Client, serveDevice } from 'throughline/client';

const BIN = fileURLToPath(new URL('../../dist/apps/cli/src/main.js', import.meta.url));
const SESSIONS_AT_A_TIME = 40;
const size = Number(process.argv[2] ?? 100_000);
const scratch = mkdtempSync(path.join(tmpdir(), 'throughline-bench-'));
// As root, PostgreSQL runs as another user.
chmodSync(scratch, 0o755);
const at = (name) => path.join(scratch, name);
const log = new Log('error');

writeFileSync(
  at('peak.cjs'),
  "if (require('node:worker_threads').isMainThread) process.on('exit', () => console.log(`peak ${process.resourceUsage().maxRSS}`));",
);

function start(folder, ...args) {
  const env = {
    PATH: process.env.PATH,
    THROUGHLINE_DATA_DIR: at(folder),
    THROUGHLINE_PORT: '0',
    THROUGHLINE_LOG_LEVEL: 'error',
  };
  const child = spawn(process.execPath, ['--require', at('peak.cjs'), BIN, ...args], { env });
  const began = Date.now();
  const command = { output: '', stop: () => (child.kill(), command.ended) };
  for (const stream of [child.stdout, child.stderr])
    stream.on('data', (text) => (command.output += text));
  command.ended = once(child, 'close').then(([code]) => {
    if (code !== 0)
      throw new Error(`${args.join(' ')} ended with ${code}: ${command.output.slice(-2000)}`);
    return {
      seconds: (Date.now() - began) / 1000,
      megabytes: Math.round(/^peak (\d+)/m.exec(command.output)[1] / 1024),
    };
  });
  return command;
}

async function serve() {
  const server = start('original', 'serve');
  while (!server.output.includes('is running')) await Promise.race([sleep(100), server.ended]);
  const [url, token] = ['server.url', 'owner.token'].map((file) =>
    readFileSync(at(`original/${file}`), 'utf8'),
  );
  const client = new Client(url, token, { retryForMs: 1_800_000 });
  await client.request('get', '/health/ready');
  return { server, client };
}

async function converse(client) {
  const { token } = await client.registerDevice({
    name: 'laptop',
    kind: 'laptop',
    scopes: ['workspace.write'],
  });
  const leaving = new AbortController();
  const tools = [{ name: 'save', effect: 'write', run: () => ({ bytes: 25 }) }];
  await new Promise((onAttached) =>
    serveDevice(new Client(client.url, token), tools, {
      onAttached,
      signal: leaving.signal,
      journal: at('journal'),
    }),
  );
  const { id } = await client.openSession();
  await client.submitMessage(
    id,
    '/call device.laptop.save {"path": "note.txt", "content": "Hello from another device"}',
  );
  const events = [];
  for await (const event of client.followSession(id)) {
    if ('revision' in event) events.push(event);
    if (event.type === 'approval.requested')
      await client.resolveApproval(event.data.approvalId, 'approve');
    if (event.type === 'run.completed') break;
  }
  leaving.abort();
  return { id, events };
}

async function multiply({ id, events }) {
  const postgres = await EmbeddedPostgres.start(new DataFolder(at('original')), log);
  const database = new Database(postgres.url, log);
  const store = await PostgresStore.open(database);
  const unchained = {
    id: undefined,
    stream: undefined,
    revision: undefined,
    position: undefined,
    hash: undefined,
  };
  const drafts = JSON.stringify(events.map((event) => ({ ...event, ...unchained })));
  for (let count = 0; count < size; count += SESSIONS_AT_A_TIME * events.length) {
    const sessions = Array.from({ length: SESSIONS_AT_A_TIME }, () => {
      const other = randomBytes(12).toString('hex');
      return chain(`session-${other}`, null, JSON.parse(drafts.replaceAll(id, other)));
    });
    await store.appendPage(
      events.flatMap((_, n) => sessions.map((session) => session[n])),
      ({ revision }) => revision === 0,
    );
  }
  await database.close();
  await postgres.stop();
}

let node;
try {
  node = await serve();
  const conversation = await converse(node.client);
  await node.server.stop();
  await multiply(conversation);
  node = await serve();
  writeFileSync(at('key.pem'), (await node.client.request('post', '/v1/audit/seals')).publicKey);

  const results = { export: await start('original', 'audit', 'export', at('log.jsonl')).ended };
  results['the server, all along'] = await node.server.stop();
  const verifying = start('none', 'audit', 'verify', at('log.jsonl'), '--key', at('key.pem'));
  results.verify = await verifying.ended;
  results.import = await start('copy', 'audit', 'import', at('log.jsonl')).ended;
  results['rebuild --all'] = await start('copy', 'projections', 'rebuild', '--all').ended;
  results['projections verify'] = await start('copy', 'projections', 'verify').ended;
  console.log(verifying.output.replace(/^peak.*/m, '').trim());
  console.table(results);
} finally {
  await node?.server.stop();
  rmSync(scratch, { recursive: true, force: true });
}
