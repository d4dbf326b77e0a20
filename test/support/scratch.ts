import { mkdtempSync, writeFileSync } from 'node:fs';
import path from 'node:path';

export function scratchFolder() {
  return mkdtempSync(path.join(process.env.TEST_SCRATCH, 'case-'));
}

export function scratchFile(name, content) {
  const file = path.join(scratchFolder(), name);
  writeFileSync(file, content);
  return file;
}
