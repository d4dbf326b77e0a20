import { fork } from 'node:child_process';
import { EventEmitter } from 'node:events';
import path from 'node:path';

const HOST = path.join(__dirname, 'command-host.cjs');
/** These flags spend memory to save collections, and have V8 optimise only what is really hot. */
export const LONG_LIVED = [
  // Later versions of V8 lack this flag, and have a cheaper compiler for warm code instead.
  ...(process.versions.node.startsWith('20.') ? ['--interrupt-budget=700000'] : []),
  '--min-semi-space-size=16',
  '--initial-old-space-size=400',
  '--single-threaded-gc',
  '--no-flush-bytecode',
];
/** Most commands, and most daemons under test, end before V8's optimiser has paid off. */
export const SHORT_LIVED = ['--no-opt', '--liftoff-only', '--min-semi-space-size=16'];
const END_MARK = /\0(\d+)\0$/;

/**
 * A command in a process that has run other commands before it, and so starts several times faster.
 * The process is the command's alone, so a test can kill or freeze it. After an orderly end, it is
 * kept for the next command. To a test this looks like a child process without an input.
 */
export class HostedCommand extends EventEmitter {
  stdout = new EventEmitter();
  stderr = new EventEmitter();
  codes = [];

  constructor(args, env, cwd = process.cwd()) {
    super();
    const isDevice = ['device', 'edge'].includes(args[0]);
    // Tests often kill daemons, which must not cost a process that has loaded the server.
    this.spares = globalThis.ofWorker.spareHosts[isDevice ? 'devices' : 'core'];
    this.host = this.spares.pop() ?? newHost(env, isDevice ? SHORT_LIVED : LONG_LIVED);
    setReferenced(this.host, true);
    this.host.on('close', (code, signal) => this.emit('close', code, signal));
    for (const name of ['stdout', 'stderr']) this.relay(name);
    this.host.send({ args, env, cwd });
  }

  kill(signal) {
    this.isKilled ||= signal === 'SIGKILL';
    this.host?.kill(signal);
  }

  relay(name) {
    this.host[name].on('data', (text) => {
      const mark = END_MARK.exec(text);
      this[name].emit('data', text.slice(0, mark?.index));
      if (mark && this.codes.push(Number(mark[1])) === 2 && !this.isKilled) this.finish();
    });
  }

  finish() {
    const { host } = this;
    for (const output of [host.stdout, host.stderr]) output.removeAllListeners('data');
    host.removeAllListeners('close');
    setReferenced(host, false);
    this.spares.push(host);
    this.host = undefined;
    this.emit('close', this.codes[0]);
  }
}

function newHost(env, execArgv) {
  const host = fork(HOST, {
    env,
    execArgv,
    stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
  });
  for (const output of [host.stdout, host.stderr]) output.setEncoding('utf8');
  return host;
}

/** A spare process must not keep jest alive. It ends when jest does, since its channel then closes. */
function setReferenced(host, isReferenced) {
  for (const handle of [host, host.channel, host.stdout, host.stderr])
    handle[isReferenced ? 'ref' : 'unref']();
}
