import { PostgresStore, collect } from '#libs/event-store';
import { connect } from '../support/node';
import { Relay } from '../support/ports';
import { createDatabase, sql } from '../support/postgres';
import { range } from '../support/until';
import { add, newStream, storeContract } from './store-contract';

const open = (url) => PostgresStore.open(connect(url));

describe('the PostgreSQL store', () => {
  storeContract(async () => {
    const url = await createDatabase();
    return {
      open: () => open(url),
      async openBehindRelay() {
        const relay = await Relay.to(url);
        return { relay, store: await open(relay.url) };
      },
    };
  });

  it('commits appends that wait at the same time in one transaction', async () => {
    const url = await createDatabase();
    const store = await open(url);
    await Promise.all(range(50).map(() => add(store, newStream(), null, {})));
    expect(await collect(store.readAll(''))).toHaveLength(50);
    expect(await sql(url, 'select distinct xmin::text from throughline.events')).toHaveLength(2);
  });
});
