import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { brotliCompressSync, constants, gzipSync } from 'node:zlib';
import { defineConfig } from 'vite';

const here = (file) => fileURLToPath(new URL(file, import.meta.url));

/** A page loads these only once a reply needs them, and does without them if they are gone. */
const ON_DEMAND = /^assets\/(highlighter|typesetter)-/;

/**
 * Lists the built files in the service worker, which therefore changes and is reinstalled with each
 * build.
 */
const precache = {
  name: 'precache',
  generateBundle(_options, bundle) {
    const files = Object.keys(bundle).filter(
      (file) => /^assets\/.*(\.js|\.css|latin-wght.*)$/.test(file) && !ON_DEMAND.test(file),
    );
    const worker = bundle['service-worker.js'];
    worker.code = `const BUILT_FILES = ${JSON.stringify(files.sort())};\n${worker.code}`;
  },
};

const precompress = {
  name: 'precompress',
  writeBundle({ dir }, bundle) {
    for (const name of Object.keys(bundle).filter((file) => /\.(js|css)$/.test(file))) {
      const file = path.join(dir, name);
      const bytes = readFileSync(file);
      writeFileSync(`${file}.gz`, gzipSync(bytes));
      writeFileSync(
        `${file}.br`,
        brotliCompressSync(bytes, { params: { [constants.BROTLI_PARAM_QUALITY]: 9 } }),
      );
    }
  },
};

export default defineConfig({
  // The base is relative, so that the console also works under a proxy's path.
  base: './',
  logLevel: 'warn',
  plugins: [precache, precompress],
  build: {
    outDir: here('../../dist/console'),
    emptyOutDir: true,
    assetsInlineLimit: 0,
    modulePreload: false,
    // All screens are in one script, so that a page left open during an upgrade never needs a chunk
    // that is gone.
    chunkSizeWarningLimit: 800,
    license: { fileName: 'licenses.txt' },
    rolldownOptions: {
      // Libraries mark their modules with "use client", which means nothing without server components.
      checks: { moduleLevelDirective: false },
      input: { console: here('index.html'), 'service-worker': here('workers/service-worker.ts') },
      output: {
        entryFileNames: ({ name }) =>
          name === 'service-worker' ? '[name].js' : 'assets/[name]-[hash].js',
      },
    },
  },
});
