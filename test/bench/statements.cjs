// Preloaded into a server whose SQL statements are counted. SIGUSR2 prints the count so far.
const { isMainThread } = require('node:worker_threads');
const { Client } = require('pg');

if (isMainThread) {
  let count = 0;
  const { query } = Client.prototype;
  Client.prototype.query = function (...statement) {
    count += 1;
    return query.apply(this, statement);
  };
  process.on('SIGUSR2', () => process.stdout.write(`${count}\n`));
}
