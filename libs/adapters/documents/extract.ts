import { fork } from 'node:child_process';
import pLimit from 'p-limit';
import { codeOf } from '#libs/platform/logging';
import { unreadable, type Contents, type Text, type Unreadable } from './contents';
import type { FileJob, HtmlJob, Job } from './extractor/jobs';
import { MIB, type Caps } from './limits';

const MAX_EXTRACTORS = 2;
const limitConcurrency = pLimit(MAX_EXTRACTORS);

/** A job is loaded only when it starts, so that waiting jobs hold no file in memory. */
export function extract(caps: Caps, load: () => Promise<HtmlJob>): Promise<Text | Unreadable>;
export function extract(caps: Caps, load: () => Promise<FileJob>): Promise<Contents>;
export function extract(caps: Caps, load: () => Promise<Job>): Promise<Contents> {
  return limitConcurrency(async () => runInProcess(await load(), caps).catch(notStarted));
}

/**
 * Each file gets a process of its own. A thread would not do: its limits cover neither buffers nor
 * native memory, and a crash in a native decoder would end the server.
 */
function runInProcess(job: Job, caps: Caps): Promise<Contents> {
  return new Promise((resolve, reject) => {
    const child = fork(require.resolve('#extractor'), [JSON.stringify(caps)], {
      // The parsers read untrusted files, so they get none of our secrets.
      env: {},
      execArgv: [],
      serialization: 'advanced',
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    });
    const finish = (contents: Contents): void => {
      clearTimeout(timer);
      child.kill('SIGKILL');
      resolve(contents);
    };
    const timer = setTimeout(() => {
      finish(overCap(`${caps.seconds} seconds`));
    }, caps.seconds * 1000).unref();

    child.on('error', reject);
    child.once('message', finish);
    child.once('close', (code, signal) => {
      // The watchdog kills the process, which Windows reports as code 1. V8 aborts at its own limit.
      const isOutOfMemory = signal === 'SIGKILL' || signal === 'SIGABRT' || code === 1;
      finish(
        isOutOfMemory
          ? overCap(`${caps.memoryBytes / MIB} MiB of memory`)
          : transient(`The process that read the file crashed (${signal ?? code}).`),
      );
    });
    // A process that ends before it has the job is reported above.
    child.send(job, () => undefined);
  });
}

function overCap(cap: string): Unreadable {
  return unreadable(`Reading the file takes more than ${cap}. Split it, or save a smaller copy.`);
}

function notStarted(error: unknown): Unreadable {
  return transient(`No process could be started to read the file (${codeOf(error)}).`);
}

function transient(cause: string): Unreadable {
  return { ...unreadable(`${cause} Try again.`), isTransient: true };
}
