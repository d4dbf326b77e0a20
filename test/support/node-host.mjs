// Runs `throughline serve` again and again, once for each line of standard input. Most of a node's
// start is spent loading and compiling code, which this process does only once.
import { createInterface } from 'node:readline';
import { setImmediate } from 'node:timers/promises';
import { serve } from '../../dist/apps/cli/src/server/serve.js';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'];

async function runNode({ options, env }) {
  for (const name of Object.keys(process.env)) delete process.env[name];
  Object.assign(process.env, env);
  try {
    await serve(options);
    return 0;
  } catch (error) {
    process.stderr.write(`throughline: ${error.message}\n`);
    return 1;
  }
}

const jobs = createInterface({ input: process.stdin }).on('close', () => process.exit());
for await (const line of jobs) {
  const code = await runNode(JSON.parse(line));
  for (const signal of SIGNALS) process.removeAllListeners(signal).on(signal, () => undefined);
  await setImmediate();
  // Each output gets the mark, so that the reader knows that it has all of both.
  for (const output of [process.stdout, process.stderr]) output.write(`\0${code}`);
}
