import { realpathSync } from 'node:fs';
import { isRunning } from '../../../test/support/processes';
import { scratchFolder } from '../../../test/support/scratch';
import { until } from '../../../test/support/until';
import { shellTool } from './shell-tool';

let folder, abortion, progress;
beforeEach(
  () =>
    ([folder, abortion, progress] = [
      realpathSync(scratchFolder()),
      new AbortController(),
      jest.fn(),
    ]),
);

const shell = (command) =>
  shellTool(folder, { PATH: process.env.PATH, MINE: 'mine', THROUGHLINE_TOKEN: 'secret' }).run(
    { command },
    { signal: abortion.signal, progress },
  );

it('answers the exit code and both outputs, with no input and none of our settings', async () => {
  expect(await shell('cat; pwd; echo "$MINE$THROUGHLINE_TOKEN" >&2; exit 3')).toEqual({
    exitCode: 3,
    signal: null,
    stdout: `${folder}\n`,
    stderr: 'mine\n',
  });
});

it('keeps both ends of long output, and marks the gap', async () => {
  const { stdout } = await shell('seq 1 500000');
  expect(stdout).toMatch(/^1\n2\n[^]*\n… \[3308895 characters cut\] …\n[^]*\n500000\n$/);
});

it('on abort ends all that the command started, even what ignores SIGTERM', async () => {
  const running = shell('(trap "" TERM; sh -c \'echo $$; exec sleep 600\') & wait');
  const pid = Number(await until(() => progress.mock.lastCall?.[0]));
  expect(isRunning(pid)).toBe(true);
  abortion.abort();
  await expect(running).rejects.toThrow();
  await until(() => !isRunning(pid));
});

it('does not wait for what the command leaves in the background', async () => {
  const pid = Number((await shell('sleep 600 & echo $!')).stdout);
  expect(isRunning(pid)).toBe(true);
  process.kill(pid);
});

it('says so when its folder is gone', async () => {
  folder += '/gone';
  await expect(shell('true')).rejects.toThrow(/ENOENT/);
});
