import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { connect } from 'node:net';
import path from 'node:path';
import { cleanUp } from './cleanup';
import { until } from './until';

/** Those that tests need beyond Node, each with the names that it goes by. */
const PROGRAMS = {
  chromium: {
    names: ['chromium', 'chromium-browser', 'google-chrome'],
    variable: 'TEST_BROWSER',
    tests: 'the browser',
  },
  firefox: {
    names: ['firefox-esr', 'firefox'],
    variable: 'TEST_FIREFOX',
    tests: 'the console in Firefox',
  },
  dovecot: { names: ['dovecot'], variable: 'TEST_DOVECOT', tests: 'the mail surface' },
  seaweedfs: { names: ['weed'], variable: 'TEST_SEAWEEDFS', tests: 'artifacts in an S3 store' },
  ntfy: {
    names: ['ntfy'],
    variable: 'TEST_NTFY',
    tests: 'the ntfy transport against its real server',
  },
};

export function pathOf(program) {
  const { names, variable } = PROGRAMS[program];
  return process.env[variable] ?? findProgram(...names);
}

export function findProgram(...names) {
  const folders = [...(process.env.PATH ?? '').split(path.delimiter), '/usr/sbin'];
  return folders.flatMap((folder) => names.map((name) => path.join(folder, name))).find(existsSync);
}

/** Where a program is missing, its tests are skipped; but never in CI. */
export function isExpected(program) {
  return Boolean(pathOf(program) ?? process.env.CI);
}

export function announceMissing() {
  for (const [program, { variable, tests }] of Object.entries(PROGRAMS))
    if (!isExpected(program))
      console.warn(
        `SKIPPED: the tests of ${tests}, as ${program} is not on PATH and ${variable} is not set.`,
      );
}

/** Runs a server until the test ends, and waits until it listens on the port. */
export async function serve(program, args, port, stopWith = 'SIGTERM') {
  const child = spawn(pathOf(program) ?? program, args, {
    env: { PATH: process.env.PATH },
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  let output = '';
  let isOver = false;
  child.stderr.on('data', (text) => (output += text));
  child.on('error', (error) => (output += error.message)).on('exit', () => (isOver = true));
  cleanUp.add(() => (child.kill(stopWith), until(() => isOver || !child.pid)));
  await until(() => {
    if (isOver || !child.pid) throw new Error(`${program} did not start: ${output}`);
    return new Promise((resolve) => {
      const socket = connect(port, '127.0.0.1', () => resolve(socket.destroy())).on('error', () =>
        resolve(false),
      );
    });
  });
}
