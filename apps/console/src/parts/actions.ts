import {
  useMutation,
  type UseMutationOptions,
  type UseMutationResult,
} from '@tanstack/react-query';
import { useEffect, useRef, useState } from 'react';
import { ApiError, type Client } from 'throughline/client';
import { useAccount } from '../account/account';
import type { Draft } from './drafts';
import { reportLateFailure } from './late-failures';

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
 * until the whole action has succeeded, so that a repeat after a lost answer is stored once. If
 * the action fails after its form has gone, the shell shows the error.
 */
export function useAction<Result, Input = void>(
  perform: Perform<Result, Input>,
  options?: UseMutationOptions<Result, Error, Input>,
  draft?: Pick<Draft, 'idempotencyKeys'>,
): UseMutationResult<Result, Error, Input> {
  const { client } = useAccount();
  const [ownKeys] = useState(() => new Map<string, string>());
  const keys = draft?.idempotencyKeys ?? ownKeys;
  const isShown = useRef(false);
  useEffect(() => {
    isShown.current = true;
    return () => {
      isShown.current = false;
    };
  }, []);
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
      try {
        const result = await perform(client, once, input);
        for (const description of sent) keys.delete(description);
        return result;
      } catch (error) {
        if (!isShown.current) reportLateFailure(client, error as Error);
        throw error;
      }
    },
    ...options,
  });
}

/** `randomUUID` is missing on a page that is served over plain HTTP. */
export function randomKey(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join('-');
}
