import type { ProjectionFile } from '#libs/eventing';
import type { Settings } from '#libs/settings';

/** Returns undefined if the settings name no folder, and then does not load the compiler. */
export async function loadProjectionFiles({
  projectionsFolder,
}: Settings): Promise<ProjectionFile[] | undefined> {
  if (projectionsFolder === undefined) return undefined;
  const { loadFolder } = await import('#libs/adapters/projection-files');
  return loadFolder(projectionsFolder);
}
