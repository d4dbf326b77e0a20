import { readFileSync } from 'node:fs';
import { messageOf } from '#libs/logging';
import { BadSetting } from './bad-setting';

/** A file that a person wrote. Windows PowerShell writes UTF-16, and says so in a byte order mark. */
export function readText(file: string, setting: string): string {
  try {
    const bytes = readFileSync(file);
    const mark = bytes.subarray(0, 2).toString('hex');
    const encoding = mark === 'fffe' ? 'utf-16le' : mark === 'feff' ? 'utf-16be' : 'utf-8';
    return new TextDecoder(encoding, { fatal: true }).decode(bytes).replace(/\r\n?/g, '\n');
  } catch (error) {
    throw new BadSetting(`${setting} cannot be read: ${messageOf(error)}`);
  }
}
