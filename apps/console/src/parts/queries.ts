import {
  useInfiniteQuery,
  useQuery,
  type keepPreviousData,
  type UseInfiniteQueryResult,
  type UseQueryOptions,
  type UseQueryResult,
} from '@tanstack/react-query';
import {
  ApiError,
  type Answer,
  type Change,
  type ItemOf,
  type PathFor,
  type Query,
} from 'throughline/client';
import { useAccount } from '../account/account';

/** In a query's key, this matches any id. It is null, so no id from an address can equal it. */
export const ANY = null;

/** The server announces changes to these collections, each under its kind. */
export const CHANGE_KINDS: Readonly<Record<string, Change['kind']>> = {
  sessions: 'session',
  approvals: 'approval',
  devices: 'device',
  memories: 'memory',
  artifacts: 'artifact',
  schedules: 'schedule',
};

type Path = PathFor<'get'>;

interface Read<P extends Path> {
  readonly id?: string;
  readonly query?: Query<'get', P>;
  /** The read happens only on a device that holds one of these scopes. */
  readonly needs?: readonly string[];
  /** Any change of this kind refreshes the result. By default the path decides the kind. */
  readonly refreshedBy?: Change['kind'];
}

type Options<P extends Path, Data> = Read<P> & Omit<UseQueryOptions<Data>, 'queryKey'>;

/** Derives the key by which `useLive` refreshes a query, and whether the query may run. */
function useQueryDefaults<P extends Path>(path: P, { id, query, needs, refreshedBy }: Read<P>) {
  const { can } = useAccount();
  const [, , collection = ''] = path.split('/');
  const subject = refreshedBy
    ? [refreshedBy, ANY]
    : [CHANGE_KINDS[collection] ?? collection, id ?? ANY];
  return { queryKey: [...subject, path, id, query], enabled: !needs || can(...needs) };
}

export function useGet<P extends Path>(
  path: P,
  options: Options<P, Answer<'get', P>> = {},
): UseQueryResult<Answer<'get', P>> {
  const { client } = useAccount();
  const { id, query } = options;
  return useQuery({
    ...useQueryDefaults(path, options),
    queryFn: ({ signal }) => client.request('get', path, { id, query, signal }),
    ...options,
  });
}

export function useList<P extends Path>(
  path: P,
  options: Options<P, ItemOf<P>[]> & { limit?: number } = {},
): UseQueryResult<ItemOf<P>[]> {
  const { client } = useAccount();
  const { id, query, limit } = options;
  return useQuery({
    ...useQueryDefaults(path, options),
    queryFn: () => client.list(path, { id, query, limit }),
    ...options,
  });
}

export function usePages<P extends Path>(
  path: P,
  read: Read<P> & { staleTime?: number; placeholderData?: typeof keepPreviousData } = {},
): UseInfiniteQueryResult<ItemOf<P>[]> {
  const { client } = useAccount();
  return useInfiniteQuery({
    ...useQueryDefaults(path, read),
    ...read,
    async queryFn({ pageParam: cursor }) {
      const query = Object.assign({ cursor }, read.query);
      const page = await client.request('get', path, { id: read.id, query });
      return page as { items: ItemOf<P>[]; nextCursor: string | null };
    },
    initialPageParam: undefined as string | undefined,
    getNextPageParam: ({ nextCursor }) => nextCursor,
    select: ({ pages }) => pages.flatMap(({ items }) => items),
  });
}

export function hasStatus(error: unknown, status: number): boolean {
  return error instanceof ApiError && error.status === status;
}
