import { useMutation, useQuery, useQueryClient } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { Schemas } from 'throughline/client';
import { useAccount } from '../account/account';
import { Section } from '../parts/page';
import { Badge, List, Notice, Problem } from '../parts/states';
import { counted } from '../parts/visible';

type Projection = Schemas['Projection'];

const KEY = ['projections'];

const isRebuilding = ({ rebuild }: Projection): boolean =>
  rebuild !== null && rebuild.error === null;

export function Projections(): ReactNode {
  const { client } = useAccount();
  const queries = useQueryClient();
  const projections = useQuery({
    queryKey: KEY,
    queryFn: async () => (await client.request('get', '/v1/projections')).items,
    staleTime: 0,
    refetchInterval: ({ state }) => (state.data?.some(isRebuilding) ? 300 : 2000),
  });
  const rebuild = useMutation({
    async mutationFn(name?: string) {
      const { items } = await client.request('post', '/v1/projections/rebuild', {
        body: { name },
        repeatable: true,
      });
      await queries.cancelQueries({ queryKey: KEY });
      queries.setQueryData(KEY, items);
    },
  });
  const isDone = rebuild.isSuccess && projections.data?.every((it) => it.rebuild === null);
  return (
    <Section
      title="Projections"
      actions={<button onClick={() => rebuild.mutate(undefined)}>Rebuild all</button>}
    >
      <small role="status">
        {isDone && `Rebuilt ${rebuild.variables ?? 'all'}. `}A rebuild reads the log into new
        tables, while the old ones keep answering queries.
      </small>
      <Problem error={rebuild.error} />
      <List query={projections} className="rows projections">
        {(projection) => (
          <li key={projection.name}>
            <Progress of={projection} />
            <Lag of={projection} />
            <button
              className="quiet"
              aria-label={`Rebuild ${projection.name}`}
              disabled={isRebuilding(projection)}
              onClick={() => rebuild.mutate(projection.name)}
            >
              Rebuild
            </button>
          </li>
        )}
      </List>
    </Section>
  );
}

function Progress({ of: { name, version, error, rebuild } }: { of: Projection }): ReactNode {
  const failure = rebuild?.error ?? error;
  return (
    <div className="grow">
      <code>{name}</code>
      <small>
        {rebuild
          ? `Rebuilding: ${Math.floor(rebuild.share * 100)}%, ${counted(rebuild.events, 'event')}`
          : `Version ${version}`}
      </small>
      {rebuild && <progress aria-label={`Rebuild of ${name}`} value={rebuild.share} />}
      {failure && <Notice tone="bad">{failure}</Notice>}
    </div>
  );
}

function Lag({ of: { error, lagSeconds } }: { of: Projection }): ReactNode {
  if (error) return <Badge tone="bad">Stuck</Badge>;
  if (lagSeconds === 0) return <Badge tone="good">Up to date</Badge>;
  return (
    <Badge tone={lagSeconds < 1 ? 'good' : 'warn'}>
      {lagSeconds.toLocaleString(undefined, { maximumSignificantDigits: 2 })} s behind
    </Badge>
  );
}
