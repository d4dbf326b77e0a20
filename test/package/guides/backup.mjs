import { deepEqual, equal, match } from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';

/** Runs the guide's commands as they stand, with a second data folder for the new machine. */
export default async function followBackupGuide(project) {
  const [backUp, verify, restore] = project.examplesIn('guides/backup.md', 'sh');
  const shell = (script, env) => project.run('sh', ['-ec', script], { env });
  const photo = randomBytes(200_000);
  writeFileSync(project.at('photo.raw'), photo);
  const { id } = JSON.parse(await shell('throughline artifacts upload photo.raw --json'));
  await shell('throughline memory add "The spare key is under the mat."');

  match(await shell(backUp), /needs both[^]*home\.backup\n.*home\.backup\.key/);
  match(await shell(verify), /Export verified[^]*artifacts? .*checked against the log/);

  const env = { THROUGHLINE_DATA_DIR: project.at('new-machine') };
  match(await shell(restore, env), /^Restored \d+ events and \d+ artifacts?/);
  const server = project.start(['serve'], { env });
  await server.prints(/is running/);
  match(await shell('throughline memory list', env), /under the mat/);
  await shell(`throughline artifacts download ${id} again.raw`, env);
  deepEqual(readFileSync(project.at('again.raw')), photo);

  const laptop = project.start(['device', '--name', 'laptop', '--share', 'shared'], { env });
  await laptop.prints(/^Attached/m);
  const devices = JSON.parse(await shell('throughline devices list --json', env));
  equal(devices.filter(({ name }) => name === 'laptop').length, 1);
  await laptop.stop();
  await server.stop();
}
