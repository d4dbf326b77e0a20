import { existsSync, readdirSync } from 'node:fs';
import { realpath } from 'node:fs/promises';
import path from 'node:path';
import * as esbuild from 'esbuild';
import type { ProjectionFile } from '#libs/eventing';
import { Mistake } from '#libs/eventing/projections/pure';
import { messageOf } from '#libs/platform/logging';
import { BadSetting } from '#libs/settings';
import { bundleOf, evaluate } from './file';

const SCRIPT = /\.[cm]?[jt]s$/i;
/** Tests, types, tools' settings and editors' drafts may lie in the folder too. */
const IGNORED = /^[._#]|^node_modules$|\.(d|test|spec|config)\.[cm]?[jt]s$/i;
const IN_FOLDER = ['ts', 'mts', 'cts', 'js', 'mjs', 'cjs'].map((ending) => `projection.${ending}`);

/** Loads each script in the folder, and each `<name>/projection.ts`. A mistake breaks only its own file. */
export async function loadFolder(folder: string): Promise<ProjectionFile[]> {
  const bundles = await Promise.all(
    scriptsIn(folder).map(async (name) => {
      const file = path.resolve(folder, name);
      const realFile = await realpath(file).catch(() => file);
      return { name, realFile, bundle: await bundleOf(file, name) };
    }),
  ).finally(esbuild.stop);

  const files = bundles.flatMap((own) => {
    const file = evaluate(own.bundle, own.name);
    const isImported = bundles.some((it) => it !== own && it.bundle.inputs.includes(own.realFile));
    // A module that others import need not be a projection.
    return file.isNoProjection && isImported ? [] : file;
  });
  return files.map((file) => withoutNamesakes(file, files));
}

function scriptsIn(folder: string): string[] {
  try {
    return readdirSync(folder)
      .filter((name) => !IGNORED.test(name))
      .flatMap((name) =>
        SCRIPT.test(name)
          ? name
          : IN_FOLDER.map((it) => `${name}/${it}`).filter((it) =>
              existsSync(path.join(folder, it)),
            ),
      )
      .sort();
  } catch (error) {
    throw new BadSetting(`THROUGHLINE_PROJECTIONS must name a folder: ${messageOf(error)}`);
  }
}

/** Nothing says which of two files with one table is meant, so neither runs. */
function withoutNamesakes(own: ProjectionFile, files: readonly ProjectionFile[]): ProjectionFile {
  if ('error' in own) return own;
  const { name } = own.projection.table;
  const other = files.find(
    (it) => it !== own && 'projection' in it && it.projection.table.name === name,
  );
  if (!other) return own;
  const mistake = new Mistake(
    `${other.file} also has a table named ${name}. Rename or remove one.`,
  );
  return { file: own.file, error: own.supervisor.explain(mistake, []) };
}
