import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { promisify } from 'node:util';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));

const INHERITED_SETTING =
  /^(THROUGHLINE_|DATABASE_URL|EVENTSTORE_URL|npm_(package|lifecycle|command|config_local))/;

/** A user's project outside the checkout, with the package installed and its command on `PATH`. */
export class Installation {
  folder = mkdtempSync(path.join(tmpdir(), 'throughline-package-'));
  env = {
    ...Object.fromEntries(
      Object.entries(process.env).filter(([name]) => !INHERITED_SETTING.test(name)),
    ),
    PATH: [this.at('node_modules/.bin'), process.env.PATH].join(path.delimiter),
    THROUGHLINE_DATA_DIR: this.at('data'),
    THROUGHLINE_PORT: '0',
  };
  #endings = [() => rmSync(this.folder, { recursive: true, force: true })];

  constructor() {
    // As root, PostgreSQL runs as another user.
    chmodSync(this.folder, 0o755);
  }

  at(name) {
    return path.join(this.folder, name);
  }

  async install(source) {
    const pack = async () =>
      (await this.run('npm', ['pack', '--pack-destination', this.folder], { cwd: ROOT }))
        .trim()
        .split('\n')
        .at(-1);
    const what = source === 'git' ? `git+${pathToFileURL(ROOT)}` : this.at(await pack());
    writeFileSync(this.at('package.json'), '{"private": true}');
    await this.run('npm', ['install', '--no-audit', '--prefer-offline', what]);
  }

  /** Runs a program to its end, and returns its output. */
  async run(command, args, { cwd = this.folder, input = '', env } = {}) {
    const options = { cwd, env: { ...this.env, ...env }, timeout: 600_000 };
    const running = promisify(execFile)(command, args, options);
    running.child.stdin.end(input);
    return (await running).stdout;
  }

  /** Starts the installed command. `prints` waits until its output matches a pattern. */
  start(args, { env } = {}) {
    const child = spawn('throughline', args, { cwd: this.folder, env: { ...this.env, ...env } });
    const ended = once(child, 'close');
    const stop = () => (child.kill(), ended);
    this.#endings.push(stop);
    const streams = [child.stdout, child.stderr];
    let output = '';
    for (const stream of streams) stream.on('data', (text) => (output += text));
    const prints = (pattern) =>
      new Promise((resolve, reject) => {
        const check = () => pattern.test(output) && resolve(pattern.exec(output));
        for (const stream of streams) stream.on('data', check);
        check();
        ended.then(() => reject(new Error(`${args[0]} has ended: ${output}`)), reject);
      });
    return { prints, stop };
  }

  /** Returns the code blocks of one language on a page of the installed manual. */
  examplesIn(page, language) {
    const text = readFileSync(this.at(`node_modules/throughline/docs/${page}`), 'utf8');
    const block = new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, 'gms');
    return [...text.matchAll(block)].map(([, code]) => code);
  }

  async remove() {
    for (const ending of this.#endings.reverse()) await ending();
  }
}
