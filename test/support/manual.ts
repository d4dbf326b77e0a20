import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { ROOT } from './processes';
import { scratchFolder } from './scratch';

/** The code blocks of one language on a page of the manual. */
export function examplesIn(page, language) {
  const text = readFileSync(path.join(ROOT, 'docs', page), 'utf8');
  return [...text.matchAll(new RegExp(`^ *\`\`\`${language}\n(.*?)^ *\`\`\``, 'gms'))].map(
    ([, code]) => code,
  );
}

/** Writes a file into a project of its own, which has this package and the front ends' installed. */
export function inUsersProject(name, code) {
  const project = scratchFolder();
  mkdirSync(path.join(project, 'node_modules'));
  symlinkSync(ROOT, path.join(project, 'node_modules/throughline'));
  for (const library of ['node_modules/ai', 'node_modules/@ag-ui'])
    symlinkSync(path.join(ROOT, library), path.join(project, library));
  writeFileSync(path.join(project, name), code);
  return path.join(project, name);
}
