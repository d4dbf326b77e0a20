// Times export, verify, import and rebuild on a log of the given size, with their peak memory:
//   node test/bench/audit.mjs 100000
import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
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

const rig = await Rig.open({ quick: false });
try {
  const [original, copy] = [await rig.storage(), await rig.storage()];
  const [log, key] = ['log.jsonl', 'key.pem'].map((name) => path.join(rig.folder, name));
  await store(
    original,
    interleaved(await record(rig, original, 1), Number(process.argv[2] ?? 100_000)),
  );

  const results = await rig.scope(async () => {
    const api = new Api(rig, await rig.serve(original, { flags: ['--require', PROBE] }));
    await api.caughtUp();
    writeFileSync(key, (await api.post(200, '/v1/audit/seals')).publicKey);
    return { export: await measure(original, 'audit', 'export', log) };
  });
  results.verify = await measure(copy, 'audit', 'verify', log, '--key', key);
  results.import = await measure(copy, 'audit', 'import', log);
  results['rebuild --all'] = await measure(copy, 'projections', 'rebuild', '--all');
  results['projections verify'] = await measure(copy, 'projections', 'verify');
  console.table(results);
} finally {
  await rig.close();
}
