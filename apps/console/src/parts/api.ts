import {
  useInfiniteQuery,
  useMutation,
  useQuery,
  type QueryFunctionContext,
  type QueryKey,
  type UseInfiniteQueryResult,
  type UseMutationOptions,
  type UseMutationResult,
  type UseQueryOptions,
  type UseQueryResult,
} from '@tanstack/react-query';
import { useState } from 'react';
import { ApiError, type Client } from 'throughline/client';
import { useAccount } from '../account/account';

/** In a query's key, this matches any id. It is null, so no id from an address can equal it. */
export const ANY = null;

interface Options<Data> extends Omit<UseQueryOptions<Data>, 'queryKey'> {
  /** The query runs only on a device that holds one of these scopes. */
  readonly needs?: readonly string[];
}

/** Reads from the API as the signed-in device. `useLive` explains how the key keeps it fresh. */
export function useApiQuery<Data>(
  queryKey: QueryKey,
  read: (client: Client, context: QueryFunctionContext) => Promise<Data>,
  { needs, ...options }: Options<Data> = {},
): UseQueryResult<Data> {
  const { client, can } = useAccount();
  const enabled = !needs || can(...needs);
  return useQuery({ queryKey, queryFn: (context) => read(client, context), enabled, ...options });
}

/** Reads a list from the API, one page at a time as the user asks for more. */
export function usePages<Item>(
  queryKey: QueryKey,
  read: (client: Client, query: { cursor?: string }) => Promise<Page<Item>>,
  enabled = true,
): UseInfiniteQueryResult<Item[]> {
  const { client } = useAccount();
  return useInfiniteQuery({
    queryKey,
    queryFn: ({ pageParam: cursor }) => read(client, { cursor }),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: ({ nextCursor }) => nextCursor,
    select: ({ pages }) => pages.flatMap(({ items }) => items),
    enabled,
  });
}

interface Page<Item> {
  readonly items: readonly Item[];
  readonly nextCursor: string | null;
}

export function hasStatus(error: unknown, status: number): boolean {
  return error instanceof ApiError && error.status === status;
}

/** Sends a request under the idempotency key that belongs to `request`, which describes it. */
type Once = <T>(
  request: unknown,
  send: (keyed: { idempotencyKey: string }) => Promise<T>,
) => Promise<T>;

export type Perform<Result = unknown, Input = void> = (
  client: Client,
  once: Once,
  input: Input,
) => Promise<Result>;

export interface Action {
  readonly mutate: (input: undefined) => void;
  readonly isPending: boolean;
  readonly error: Error | null;
}

/**
 * Changes something as the signed-in device. A request that is sent through `once` keeps its key
 * until the whole action has succeeded, so that a repeat after a lost answer is stored once.
 */
export function useAction<Result, Input = void>(
  perform: Perform<Result, Input>,
  options?: UseMutationOptions<Result, Error, Input>,
): UseMutationResult<Result, Error, Input> {
  const { client } = useAccount();
  const [keys] = useState(() => new Map<string, string>());
  return useMutation({
    async mutationFn(input: Input) {
      const sent: string[] = [];
      const once: Once = async (request, send) => {
        const description = JSON.stringify(request);
        const idempotencyKey = keys.get(description) ?? randomKey();
        keys.set(description, idempotencyKey);
        sent.push(description);
        try {
          return await send({ idempotencyKey });
        } catch (error) {
          if (!(error instanceof ApiError && error.code === 'idempotency_key_reused')) throw error;
          // Two files can have one description, and only the server compares their bytes.
          keys.delete(description);
          return once(request, send);
        }
      };
      const result = await perform(client, once, input);
      for (const description of sent) keys.delete(description);
      return result;
    },
    ...options,
  });
}

/** `randomUUID` is missing on a page that is served over plain HTTP. */
export function randomKey(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join('-');
}
