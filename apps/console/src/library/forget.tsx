import type { UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { Schemas } from 'throughline/client';
import { Link } from 'wouter';
import { titleOf, useSession } from '../conversations/queries';
import { Confirm } from '../parts/dialog';
import { useGet } from '../parts/queries';
import { Loaded } from '../parts/states';
import { visible } from '../parts/visible';

type Item = Pick<Schemas['Memory'], 'id' | 'kind' | 'title' | 'text'>;

export function Forget({ item }: { item: Item }): ReactNode {
  const quotes = useQuotes(item.id);
  return (
    <Confirm
      title={`Forget this ${item.kind}?`}
      verb="Forget"
      perform={(client) => client.forgetMemory(item.id)}
      // The user must first see which conversations quote it.
      disabled={quotes.isPending}
    >
      <Consequences item={item} />
    </Confirm>
  );
}

/** The only argument of `memory.forget` is an id, so we show its approver the memory itself. */
export function ForgetPreview({ of: approval }: { of: Schemas['Approval'] }): ReactNode {
  const { id } = approval.arguments as { id: string };
  const { data: memory } = useGet('/v1/memories/{id}', { id, needs: ['session.read'] });
  return memory && <Consequences item={memory} />;
}

function useQuotes(id: string): UseQueryResult<Schemas['Quotes']> {
  return useGet('/v1/memories/{id}/quotes', { id, gcTime: 0 });
}

function Consequences({ item }: { item: Item }): ReactNode {
  return (
    <>
      <p className="clamped" dir="auto">
        {item.title ?? item.text}
      </p>
      <p>It is erased for good, on every device.</p>
      <Loaded query={useQuotes(item.id)}>
        {({ quotedBy }) =>
          quotedBy.length > 0 && (
            <>
              <p>
                These conversations wrote it or were given it. What was said in them stays until you
                delete them:
              </p>
              <ul className="rows">
                {quotedBy.map((id) => (
                  <li key={id}>
                    <SessionLink id={id} />
                  </li>
                ))}
              </ul>
            </>
          )
        }
      </Loaded>
    </>
  );
}

function SessionLink({ id }: { id: string }): ReactNode {
  const { data } = useSession(id);
  return <Link href={`/sessions/${id}`}>{data ? visible(titleOf(data)) : id}</Link>;
}
