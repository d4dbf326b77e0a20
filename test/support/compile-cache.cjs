// Preloaded into the commands that tests start. A test run starts hundreds, each of which would find
// and compile the same files, and Node 20 has no compile cache of its own. The first server to end
// in order leaves what it found and compiled for the rest of that run.
const { existsSync, readFileSync, renameSync, writeFileSync } = require('node:fs');
const Module = require('node:module');
const { dirname } = require('node:path');
const { deserialize, serialize } = require('node:v8');
const { Script } = require('node:vm');
const { isMainThread } = require('node:worker_threads');

const file = process.env.TEST_COMPILE_CACHE;
const isWarm = existsSync(file);
const { paths, code } = isWarm
  ? deserialize(readFileSync(file))
  : { paths: new Map(), code: new Map() };
const isRecording = !isWarm && isMainThread && process.argv[2] === 'serve';
const scripts = new Map();

const resolve = Module._resolveFilename;
Module._resolveFilename = function (request, parent, isMain, options) {
  if (options || !parent) return resolve.call(this, request, parent, isMain, options);
  const key = `${parent.path}\n${request}`;
  if (!paths.has(key)) paths.set(key, resolve.call(this, request, parent, isMain));
  return paths.get(key);
};

const compile = Module.prototype._compile;
Module.prototype._compile = function (source, filename, ...rest) {
  // A script can be no ES module, and can import none.
  const isOurs = isRecording
    ? !/\bimport\(|^#!|^(import|export)\b/m.test(source)
    : code.has(filename);
  if (!isOurs) return compile.call(this, source, filename, ...rest);
  const script = new Script(Module.wrap(source), { filename, cachedData: code.get(filename) });
  if (isRecording) scripts.set(filename, script);
  const load = Object.assign((id) => this.require(id), {
    resolve: (id) => Module._resolveFilename(id, this),
    cache: require.cache,
    main: process.mainModule,
  });
  return script
    .runInThisContext()
    .call(this.exports, this.exports, load, this, filename, dirname(filename));
};

process.on('exit', (status) => {
  if (!isRecording || status !== 0 || existsSync(file)) return;
  for (const [filename, script] of scripts) code.set(filename, script.createCachedData());
  writeFileSync(`${file}.${process.pid}`, serialize({ paths, code }));
  renameSync(`${file}.${process.pid}`, file);
});
