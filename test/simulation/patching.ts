// Changes a function of the built product in memory, so that the product needs no switch for tests.
import Module, { createRequire } from 'node:module';
import path from 'node:path';

const DIST = path.resolve(__dirname, '../../dist');
const EVALUATE = 'evaluate in the scope of this module';
const load = createRequire(__filename);

// A patched function must see the same imports and classes as the one that it replaces.
const compile = Module.prototype._compile;
Module.prototype._compile = function (source, file, ...rest) {
  const access = `\nmodule[${JSON.stringify(EVALUATE)}] = (code) => eval(code);`;
  return compile.call(this, file.startsWith(DIST) ? source + access : source, file, ...rest);
};

/**
 * Replaces text in the compiled source of `name`, which is an exported function or `Class.method`.
 * Returns the function that undoes this.
 */
export function patch({ file, name, find, replaceWith }) {
  const module = load.cache[load.resolve(path.join(DIST, file))];
  const [exported, method] = name.split('.');
  const owner = method ? module?.exports[exported]?.prototype : module?.exports;
  const key = method ?? exported;
  const original = owner?.[key];
  const parts = String(original).split(find);
  if (parts.length !== 2)
    throw new Error(`The patch does not apply: ${name} in ${file} must hold "${find}" just once.`);

  const source = parts.join(replaceWith);
  owner[key] = module[EVALUATE](method ? `({ ${source} }).${method}` : `(${source})`);
  return () => void (owner[key] = original);
}
