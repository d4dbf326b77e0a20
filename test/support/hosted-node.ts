import path from 'node:path';
import { Throughline, commandLine, launch } from './processes';

const HOST = path.join(__dirname, 'node-host.mjs');

/** Node reads these variables only when a process starts. */
const READ_AT_START = /^(NODE_|TZ$)/;

/**
 * A node in a process that has run other nodes before it, and so starts several times faster. The
 * process is the node's alone, so a test can kill or freeze it. After an orderly end, it is kept for
 * the next node.
 */
export class HostedNode extends Throughline {
  static suits(env) {
    return !Object.keys(env).some((name) => READ_AT_START.test(name));
  }

  constructor(options, env, atEnd) {
    const child = globalThis.spareProcesses.pop() ?? launch(commandLine([], {}, HOST));
    super([], {}, { child, atEnd });
    setReferenced(child, true);
    child.stdin.write(`${JSON.stringify({ options, env: commandLine([], env).env })}\n`);
    for (const output of [child.stdout, child.stderr]) output.on('data', () => this.noticeEnd());
  }

  noticeEnd() {
    const marks = [this.stdout, this.stderr].map((text) => /^\0(\d)$/.exec(text.slice(-2)));
    if (marks.includes(null)) return;
    [this.stdout, this.stderr] = [this.stdout.slice(0, -2), this.stderr.slice(0, -2)];
    const { child } = this;
    for (const output of [child.stdout, child.stderr]) output.removeAllListeners('data');
    child.removeAllListeners('close');
    child.stdin.removeAllListeners('error');
    setReferenced(child, false);
    globalThis.spareProcesses.push(child);
    this.child = { kill: () => false };
    this.code = Number(marks[0][1]);
  }
}

/** A spare process must not keep jest alive. It ends when jest does, since its input then closes. */
function setReferenced(child, isReferenced) {
  for (const handle of [child, child.stdin, child.stdout, child.stderr])
    handle[isReferenced ? 'ref' : 'unref']();
}
