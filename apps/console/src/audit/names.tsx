import type { ReactNode } from 'react';
import type { Schemas } from 'throughline/client';
import { useList } from '../parts/queries';
import { visible } from '../parts/visible';

/** A pairing's id has a second part. The id of a run or a call holds its session's. */
const IDS = /(?<![0-9a-f])[0-9a-f]{24}(?:_[0-9a-f]{12})?(?![0-9a-f])/g;
const MAX_IDS = 20;

/** Names the ids in a text, also those of other principals, which only an auditor may see. */
export function useNamesIn(text: string): readonly Schemas['Name'][] {
  const ids = [...new Set(text.match(IDS))].slice(0, MAX_IDS).join();
  return (
    useList('/v1/audit/names', { query: { ids }, enabled: ids !== '', staleTime: 0 }).data ?? []
  );
}

export function useName({ kind, id }: { kind: string; id: string }): string {
  const [known] = useNamesIn(id);
  return nameOf({ kind, id, name: known?.name ?? null });
}

export function nameOf({ kind, id, name }: Schemas['Party']): string {
  if (name) return visible(name);
  return kind === 'agent' ? `the agent ${id}` : `${kind} ${id.slice(0, 8)}`;
}

export function Party({ of }: { of: Schemas['Party'] }): ReactNode {
  return <bdi title={`${of.kind} ${of.id}`}>{nameOf(of)}</bdi>;
}

export function NamesIn({ text }: { text: string }): ReactNode {
  return (
    <ul className="names">
      {useNamesIn(text).map((it) => (
        <li key={it.id}>
          <span className="muted">{it.kind}</span> <Party of={it} /> <code>{it.id}</code>
        </li>
      ))}
    </ul>
  );
}
