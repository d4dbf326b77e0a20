import { isUtf8 } from 'node:buffer';
import { readFile } from 'node:fs/promises';
import path from 'node:path';
import type { BuildOptions, BuildResult, Message, Plugin } from 'esbuild';
import { decodeText } from '#libs/platform/text';

export const KIT = 'throughline/projections';

/** A file with all that it imports, as one CommonJS script. */
export type Bundle = { readonly file: string; readonly inputs: readonly string[] } & (
  { readonly code: string; readonly map: string } | { readonly error: string }
);

/** Each build's result goes to `onBundle`. `name` is what messages call the file. */
export function buildOptions(
  file: string,
  name: string,
  onBundle: (bundle: Bundle) => void,
): BuildOptions {
  const inputs = new Set<string>();
  const plugin: Plugin = {
    name: 'throughline',
    setup(build) {
      build.onStart(() => {
        inputs.clear();
      });
      // The running program provides these, wherever the file lies. A clone's projections use the last.
      build.onResolve({ filter: /^(throughline\/projections$|#libs\/)/ }, ({ path: id }) => ({
        path: id,
        external: true,
      }));
      build.onLoad({ filter: /\.([cm]?[jt]s|json)$/i }, async ({ path: input }) => {
        inputs.add(input);
        const bytes = await readFile(input);
        return isUtf8(bytes) ? undefined : { contents: decodeText(bytes), loader: 'default' };
      });
      build.onEnd((result) => {
        onBundle({ file, inputs: [...inputs], ...outcomeOf(result, name) });
      });
    },
  };
  return {
    entryPoints: [file],
    absWorkingDir: path.dirname(file),
    outfile: `${file}.bundle`,
    write: false,
    bundle: true,
    platform: 'node',
    format: 'cjs',
    target: 'node20',
    loader: { '.TS': 'ts', '.JS': 'js' },
    // Writing to a frozen row or event then throws, and is not silently lost.
    banner: { js: '"use strict";' },
    define: { 'import.meta': '__importMeta' },
    // Comments and layout then leave the digest as it is.
    minifyWhitespace: true,
    legalComments: 'none',
    sourcemap: 'external',
    sourcesContent: false,
    logLevel: 'silent',
    plugins: [plugin],
  };
}

/** Names a source, which is relative to the file's folder, in the way that the file itself is named. */
export function sourceName(name: string, source: string): string {
  return path.join(path.dirname(name), source);
}

function outcomeOf(
  { errors, outputFiles = [] }: BuildResult,
  name: string,
): { code: string; map: string } | { error: string } {
  const [map, code] = outputFiles;
  if (errors.length === 0 && map && code) return { code: code.text, map: map.text };
  return { error: describe(errors[0], name) };
}

function describe(error: Message | undefined, name: string): string {
  const { text = 'It cannot be compiled.', location } = error ?? {};
  if (!location) return `${name}: ${text}`;
  return `${sourceName(name, location.file)}:${location.line}:${location.column + 1}: ${text}`;
}
