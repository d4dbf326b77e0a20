import { isTransient, type Client, type Schemas } from '#libs/client';
import { MAX_PAGE_ITEMS } from '#libs/contracts/vocabulary';
import { deviceIdInLog } from '../devices';
import { shortened } from '../terminal';

const NAME_LENGTH = 40;

/** A pairing's id has a second part. */
const ID = /^[0-9a-f]{24}(_[0-9a-f]{12})?$/;

function isId(value: unknown): value is string {
  return typeof value === 'string' && ID.test(value);
}

/** A name is always quoted, so that it cannot pass for anything else on its line. */
export function quotedName(name: string): string {
  return JSON.stringify(shortened(name, NAME_LENGTH));
}

export function described({ kind, id, name }: Schemas['Party']): string {
  return `${kind} ${name === null ? '' : `${quotedName(name)} `}${id}`;
}

/** Remembers the names of ids, so that each is asked for once. */
export class Names {
  private readonly known = new Map<string, string | null>();

  constructor(private readonly client: Client) {}

  /** Names only help a reader, so ids are printed alone while the server cannot name them. */
  async learn(ids: readonly unknown[]): Promise<this> {
    const unknown = [...new Set(ids.filter(isId))].filter((id) => !this.known.has(id));
    for (const id of unknown) this.known.set(id, null);
    try {
      for (let n = 0; n < unknown.length; n += MAX_PAGE_ITEMS) {
        const query = { ids: unknown.slice(n, n + MAX_PAGE_ITEMS).join() };
        for (const { id, name } of await this.client.list('/v1/audit/names', { query }))
          this.known.set(id, name);
      }
    } catch (error) {
      if (!isTransient(error)) throw error;
    }
    return this;
  }

  of(id: string): string | null {
    return this.known.get(id) ?? null;
  }

  /** Returns the text with a name before it, if it is an id that has one. */
  beside(text: string): string {
    const name = this.of(text);
    return name === null ? text : `${quotedName(name)} ${text}`;
  }
}

/** Returns the ids of all keys, devices, pairings and schedules that go by this id, name or slug. */
export async function actorIdsOf(client: Client, given: string): Promise<string> {
  if (ID.test(given)) return given;
  const query = { kind: 'key,device,pairing,schedule', query: given };
  const ids = (await client.list('/v1/audit/names', { query }))
    .filter(({ name }) => name.toLowerCase() === given.toLowerCase())
    .map(({ id }) => id);
  if (ids.length > 0) return ids.join();
  return deviceIdInLog(client, given, `No key, device, pairing or schedule is called ${given}.`);
}
