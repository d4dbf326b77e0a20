import type { Settings } from '#libs/settings';
import { loadProjectionFiles } from '../server/projection-files';
import { failed, ok, type Finding } from './check';

const CURE = 'Correct the file. A server starts all the same, but without this projection.';

export async function* checkProjectionFiles(settings: Settings): AsyncIterable<Finding> {
  for (const it of (await loadProjectionFiles(settings)) ?? []) {
    const finding =
      'error' in it ? failed(it.error, CURE) : ok(`It defines ${it.projection.table.name}.`);
    yield { subject: it.file, ...finding };
  }
}
