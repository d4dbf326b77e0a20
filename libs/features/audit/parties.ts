import type { Name, Origin, Party } from '#libs/contracts';

/** An agent's id is a name that somebody chose, and may look like the id of something else. */
export function partyOf({ kind, id }: Origin, names: ReadonlyMap<string, Name>): Party {
  return { kind, id, name: kind === 'agent' ? null : (names.get(id)?.name ?? null) };
}
