import { Console } from 'node:console';
import { createRequire } from 'node:module';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { compileFunction } from 'node:vm';
import * as esbuild from 'esbuild';
import type { ProjectionFile } from '#libs/eventing';
import {
  Mistake,
  Table,
  checkDefinition,
  type AnyRow,
  type Projection,
} from '#libs/eventing/projections/pure';
import { digestOf } from '#libs/platform/json';
import * as kit from '#libs/projection-kit';
import { KIT, buildOptions, type Bundle } from './bundler';
import { SourceSupervisor } from './source-supervisor';
import { catchStraysOf } from './strays';

const ownRequire = createRequire(__filename);
/** Another release may give a projection other events, so it folds the log anew. */
const { version: RELEASE } = ownRequire('#package') as { version: string };

const NO_PROJECTION =
  'The file exports no projection. That is an object with a version, a changeFor, and a table from new Table().';

export async function loadFile(file: string): Promise<ProjectionFile> {
  try {
    return evaluate(await bundleOf(file, file), file);
  } finally {
    await esbuild.stop();
  }
}

/** Loads the file now, and again whenever it or a file that it imports changes. Returns how to stop. */
export async function watchFile(
  file: string,
  onChange: (load: () => ProjectionFile) => void,
): Promise<() => Promise<void>> {
  const context = await esbuild.context(
    buildOptions(path.resolve(file), file, (bundle) => {
      onChange(() => evaluate(bundle, file));
    }),
  );
  await context.watch();
  // Ctrl-C has already ended esbuild's own process, which therefore cannot be asked to dispose.
  return esbuild.stop;
}

export function bundleOf(file: string, name: string): Promise<Bundle> {
  return new Promise((resolve, reject) => {
    // A build that fails has given its errors to `resolve` before it rejects.
    esbuild.build(buildOptions(path.resolve(file), name, resolve)).catch(reject);
  });
}

export function evaluate(bundle: Bundle, name: string): ProjectionFile & { isNoProjection?: true } {
  if ('error' in bundle) return { file: name, error: bundle.error };
  const supervisor = new SourceSupervisor(name, bundle.code, bundle.map);
  catchStraysOf(supervisor);
  const module = { exports: {} };
  try {
    supervisor.run(() => {
      execute(bundle.file, bundle.code, supervisor.scriptName, module);
    });
    const projection = projectionIn(module.exports);
    if (!projection)
      return { file: name, error: `${name}: ${NO_PROJECTION}`, isNoProjection: true };
    checkDefinition(projection);
    return { file: name, digest: digestOf([RELEASE, bundle.code]), projection, supervisor };
  } catch (error) {
    return { file: name, error: supervisor.explain(error, []) };
  }
}

function execute(file: string, code: string, filename: string, module: { exports: object }): void {
  const userRequire = createRequire(file);
  const dirname = path.dirname(file);
  const scope = {
    module,
    exports: module.exports,
    require: (id: string): unknown =>
      id === KIT ? kit : (id.startsWith('#libs/') ? ownRequire : userRequire)(id),
    // Any command may run this code, and its standard output may be JSON for a script.
    console: new Console(process.stderr),
    __filename: file,
    __dirname: dirname,
    __importMeta: { url: pathToFileURL(file).href, filename: file, dirname },
  };
  const script = compileFunction(code, Object.keys(scope), { filename });
  Reflect.apply(script, module.exports, Object.values(scope));
}

function projectionIn(exports: unknown): Projection<AnyRow> | undefined {
  const candidates = new Set([exports, ...Object.values<unknown>(Object(exports) as never)]);
  const [projection, another] = [...candidates].filter(isProjection);
  if (another) throw new Mistake('The file exports several projections. Give each its own file.');
  return projection;
}

function isProjection(value: unknown): value is Projection<AnyRow> {
  const { table } = Object(value) as { table?: unknown };
  return table instanceof Table && 'changeFor' in (value as object);
}
