import { BadSetting } from './bad-setting';
import type { Environment } from './environment';

export const DEFAULT_PORT = 4180;

export function readPort(environment: Environment): number {
  const text = environment.text('THROUGHLINE_PORT')?.trim();
  if (text === undefined) return DEFAULT_PORT;
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65535) return Number(text);
  const given = JSON.stringify(text);
  throw new BadSetting(`THROUGHLINE_PORT must be a number from 0 to 65535, not ${given}.`);
}

export function isLoopback(url: string): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\])$/.test(new URL(url).hostname);
}
