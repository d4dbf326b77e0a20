// Starts the simulation on the built product. See "The simulation" in docs/guides/development.md.
const { readFileSync } = require('node:fs');
const { transformSync } = require('@swc/core');

const OPTIONS = {
  jsc: { target: 'es2023', parser: { syntax: 'typescript' } },
  module: { type: 'commonjs' },
};

require.extensions['.ts'] = (module, file) =>
  module._compile(transformSync(readFileSync(file, 'utf8'), OPTIONS).code, file);

// Both change how the product's modules load, so they come first.
require('./world/libraries');
require('./patching');
require('reflect-metadata');
require('./main');
