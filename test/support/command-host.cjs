// Runs the built `throughline` command again and again, once for each message of its parent. Most
// of a command's time goes to loading and compiling code, which this process does only once.
const { clearTimeout } = require('node:timers');
const signals = require('../../dist/apps/cli/src/signals.js');

const MAIN = require.resolve('../../dist/apps/cli/src/main.js');

// A command's deadline for exiting must not strike a later command.
let deadline;
const { exitWithin } = signals;
signals.exitWithin = (ms) => (deadline = exitWithin(ms));

function listenOnlyWith(listener) {
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    process.removeAllListeners(signal);
    if (listener) process.on(signal, listener);
  }
}

function start({ args, env, cwd }) {
  listenOnlyWith(undefined);
  for (const name of Object.keys(process.env)) delete process.env[name];
  Object.assign(process.env, env);
  process.chdir(cwd);
  process.argv = [process.execPath, MAIN, ...args];
  // Nothing of ours keeps the process alive now, so the command ends when a process would exit.
  process.channel.unref();
  process.once('beforeExit', finish);
  delete require.cache[MAIN];
  require(MAIN);
}

function finish(code) {
  clearTimeout(deadline);
  // A signal that was meant for the command may still be under way.
  listenOnlyWith(() => undefined);
  process.exitCode = undefined;
  process.channel.ref();
  // Each output gets the mark, so that the reader knows that it has all of both.
  for (const output of [process.stdout, process.stderr])
    output.removeAllListeners('error').write(`\0${code}\0`);
}

process.on('message', start).on('disconnect', () => process.exit());
