import { readFileSync } from 'node:fs';
import path from 'node:path';
import { Throughline } from './processes';
import { scratchFolder } from './scratch';

/** A real `throughline device` that shares a folder. It keeps folder and journal across restarts. */
export class Daemon {
  static async start(
    device,
    { flags = [], via = device, env = {}, folder = scratchFolder() } = {},
  ) {
    const daemon = new Daemon(folder, flags, {
      THROUGHLINE_DATA_DIR: scratchFolder(),
      THROUGHLINE_URL: via.url,
      THROUGHLINE_TOKEN: device.token,
      ...env,
    });
    await daemon.boot();
    return daemon;
  }

  constructor(
    readonly folder,
    readonly flags,
    readonly env,
  ) {}

  boot(...moreFlags) {
    const args = ['device', '--share', this.folder, ...this.flags, ...moreFlags];
    this.process = new Throughline(args, this.env);
    return this.process.prints(/^Attached/m);
  }

  /** Undefined if there is no such file. */
  read(file) {
    try {
      return readFileSync(path.join(this.folder, file), 'utf8');
    } catch {
      return undefined;
    }
  }
}
