// Times export, verify, import and rebuild on a log of the given size, with their peak memory.
// With a number of megabytes, it uploads that much, and times backup and restore instead:
//   node test/bench/audit.mjs 100000
//   node test/bench/audit.mjs 100000 500
import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { Client } from '#libs/client';
import { Api } from './api.mjs';
import { millisecondsOf } from './measure.mjs';
import { BIN, PROBE, Rig } from './rig.mjs';
import { interleaved, record, store } from './traffic.mjs';

async function measure({ env }, ...args) {
  let stderr;
  const ms = await millisecondsOf(async () => {
    const command = ['--require', PROBE, BIN, ...args];
    ({ stderr } = await promisify(execFile)(process.execPath, command, {
      env: { ...env, THROUGHLINE_PORT: '1' },
    }));
  });
  return {
    seconds: Math.round(ms / 100) / 10,
    megabytes: Number(/^peak (\d+) MB/m.exec(stderr)[1]),
  };
}

/** Four fifths are in files of the largest size that the defaults allow, and the rest in files of 40 kB. */
async function upload({ url, token }, megabytes) {
  const client = new Client(url, token);
  const [large, small] = [100 * 2 ** 20, 40_000];
  for (let left = megabytes * 1e6; left > 0;) {
    const bytes = left > Math.max(large, megabytes * 0.2e6) ? large : small;
    await client.uploadArtifact(randomBytes(bytes), { name: 'file.bin' });
    left -= bytes;
  }
}

const [events = 100_000, megabytes = 0] = process.argv.slice(2).map(Number);
const rig = await Rig.open({ quick: false });
try {
  const [original, copy] = [await rig.storage(), await rig.storage()];
  const [log, key] = ['log.jsonl', 'key.pem'].map((name) => path.join(rig.folder, name));
  await store(original, interleaved(await record(rig, original, 1), events));

  const results = await rig.scope(async () => {
    const api = new Api(rig, await rig.serve(original, { flags: ['--require', PROBE] }));
    await api.caughtUp();
    await upload(api, megabytes);
    writeFileSync(key, (await api.post(200, '/v1/audit/seals')).publicKey);
    return megabytes
      ? { backup: await measure(original, 'backup', log) }
      : { export: await measure(original, 'audit', 'export', log) };
  });
  results.verify = await measure(copy, 'audit', 'verify', log, '--key', key);
  if (megabytes) {
    results.restore = await measure(copy, 'restore', log);
  } else {
    results.import = await measure(copy, 'audit', 'import', log);
    results['rebuild --all'] = await measure(copy, 'projections', 'rebuild', '--all');
    results['projections verify'] = await measure(copy, 'projections', 'verify');
  }
  console.table(results);
  console.log(`The file has ${Math.round(statSync(log).size / 1e6)} MB.`);
} finally {
  await rig.close();
}
