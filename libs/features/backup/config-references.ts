// A configuration file refers to variables and to other files, and is of no use without them.
import { homedir } from 'node:os';
import path from 'node:path';
import { isScalar, visit, type Document } from 'yaml';

const VARIABLE = /(?:\$\{(?:env:)?|keyVariable\W+)(\w+)/g;
const FILE_PLACEHOLDER = /\$\{file:([^{}]+)\}/g;

/** The paths in these fields are relative to the server's working folder. */
const PUSH_FIELDS: readonly unknown[] = ['keyFile', 'serviceAccountFile'];

export interface FileReference {
  readonly written: string;
  /** Returns the path that the server reads, given the folder of its configuration file. */
  readonly resolve: (configFolder: string) => string;
}

export function variablesNamedIn(config: string): string[] {
  return [...config.matchAll(VARIABLE)].map(([, name = '']) => name);
}

/** Replaces each path of a file that the server reads at its start. */
export function replaceFileReferences(
  config: Document,
  replace: (reference: FileReference) => string,
): void {
  const ofMcpServer = (written: string): string =>
    replace({
      written,
      resolve: (folder) => path.resolve(folder, written.replace(/^~(?=[/\\])/, homedir)),
    });
  visit(config, {
    Pair(_, { key, value }) {
      if (!isScalar(key) || !isScalar(value) || typeof value.value !== 'string') return;
      const written = value.value;
      if (key.value === 'envFile') value.value = ofMcpServer(written);
      if (PUSH_FIELDS.includes(key.value))
        value.value = replace({ written, resolve: () => path.resolve(written) });
    },
    Scalar(_, scalar) {
      if (typeof scalar.value !== 'string') return;
      scalar.value = scalar.value.replace(
        FILE_PLACEHOLDER,
        (_, written: string) => `\${file:${ofMcpServer(written)}}`,
      );
    },
  });
}
