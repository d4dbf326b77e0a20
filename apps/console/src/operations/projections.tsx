import { useMutation, useQuery, useQueryClient } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { Schemas } from 'throughline/client';
import { useAccount } from '../account/account';
import { Section } from '../parts/page';
import { Badge, List, Notice, Problem } from '../parts/states';
import { counted } from '../parts/visible';

type Projection = Schemas['Projection'];

const KEY = ['projections'];
const REBUILD = '/v1/projections/rebuild';
const CANCEL = '/v1/projections/rebuild/cancel';

interface Request {
  readonly path: typeof REBUILD | typeof CANCEL;
  readonly name?: string;
}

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
  const request = useMutation({
    /** Returns the list as it was, by which the end of a rebuild is told from its cancellation. */
    async mutationFn({ path, name }: Request) {
      const before = projections.data;
      const { items } = await client.request('post', path, { body: { name }, repeatable: true });
      await queries.cancelQueries({ queryKey: KEY });
      queries.setQueryData(KEY, items);
      return before;
    },
  });
  return (
    <Section
      title="Projections"
      actions={<button onClick={() => request.mutate({ path: REBUILD })}>Rebuild all</button>}
    >
      <small role="status">
        {request.isSuccess && outcomeOf(request.variables, request.data, projections.data)}A rebuild
        reads the log into new tables, while the old ones keep answering queries.
      </small>
      <Problem error={request.error} />
      <List query={projections} className="rows projections">
        {(projection) => (
          <li key={projection.name}>
            <Progress of={projection} />
            <Lag of={projection} />
            <Action of={projection} onRequest={request.mutate} />
          </li>
        )}
      </List>
    </Section>
  );
}

function outcomeOf(
  { path, name }: Request,
  before: readonly Projection[] = [],
  now: readonly Projection[] = [],
): string {
  const wasRebuilt = (it: Projection): boolean =>
    it.rebuiltAt !== before.find((old) => old.name === it.name)?.rebuiltAt;
  const ours = now.filter((it) => (name ?? it.name) === it.name);
  if (ours.some(({ rebuild }) => rebuild !== null)) return '';
  if (ours.every(wasRebuilt)) return `Rebuilt ${name ?? 'all'}. `;
  return path === CANCEL ? `Cancelled the rebuild of ${name ?? 'all'}. ` : '';
}

function Action({
  of: { name, table, rebuild },
  onRequest,
}: {
  of: Projection;
  onRequest: (request: Request) => void;
}): ReactNode {
  if (table === null) return null;
  return (
    <button
      className="quiet"
      aria-label={rebuild ? `Cancel the rebuild of ${name}` : `Rebuild ${name}`}
      onClick={() => onRequest({ path: rebuild ? CANCEL : REBUILD, name })}
    >
      {rebuild ? 'Cancel' : 'Rebuild'}
    </button>
  );
}

function stateOf({ table, file, version, rebuild }: Projection): string {
  if (table === null) return 'Not loaded';
  if (rebuild?.error) return 'The rebuild has failed';
  if (rebuild)
    return `Rebuilding: ${Math.floor(rebuild.share * 100)}%, ${counted(rebuild.events, 'event')}`;
  return `Version ${version}${file === null ? '' : `, from ${file}`}`;
}

function Progress({ of: projection }: { of: Projection }): ReactNode {
  const { name, error, rebuild } = projection;
  const failure = rebuild?.error ?? error;
  return (
    <div className="grow">
      <code>{name}</code>
      <small>{stateOf(projection)}</small>
      {rebuild?.error === null && (
        <progress aria-label={`Rebuild of ${name}`} value={rebuild.share} />
      )}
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
