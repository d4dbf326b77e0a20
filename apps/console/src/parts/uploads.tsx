import { useState, type ReactNode } from 'react';
import { ApiError, isTransient } from 'throughline/client';
import { useAction, type Perform } from './actions';
import { Notice, explanationOf } from './states';
import { visible } from './visible';

interface Uploads {
  /** Sends each file on its own, so that a refused one stops no other. Returns whether all arrived. */
  readonly send: (files: readonly File[]) => Promise<boolean>;
  readonly isPending: boolean;
  readonly added: readonly File[];
  readonly refusals: readonly { readonly file: File; readonly error: Error }[];
}

export function useUploads(upload: Perform<unknown, File>): Uploads {
  const [added, setAdded] = useState<Uploads['added']>([]);
  const [refusals, setRefusals] = useState<Uploads['refusals']>([]);
  const [isPending, setPending] = useState(false);
  const { mutateAsync } = useAction((client, once, file: File) =>
    upload(client, once, file).catch((cause: unknown) => {
      const why = explanationOf(cause as Error);
      throw new Error(`${visible(file.name)} was not added. ${why}`, { cause });
    }),
  );
  async function send(files: readonly File[]): Promise<boolean> {
    setAdded([]);
    setRefusals([]);
    setPending(true);
    let haveAllArrived = true;
    for (const file of files) {
      try {
        await mutateAsync(file);
        setAdded((earlier) => [...earlier, file]);
      } catch (error) {
        haveAllArrived = false;
        setRefusals((earlier) => [...earlier, { file, error: error as Error }]);
      }
    }
    setPending(false);
    return haveAllArrived;
  }
  return { send, isPending, added, refusals };
}

export function UploadReport({
  of: { added, refusals, isPending, send },
}: {
  of: Uploads;
}): ReactNode {
  return (
    <>
      <div role="status">
        {added.length > 0 && (
          <Notice tone="good">Added {added.map(({ name }) => visible(name)).join(', ')}.</Notice>
        )}
      </div>
      {refusals.length > 0 && (
        <div className="notice bad stack" role="alert">
          {refusals.map(({ error }, n) => (
            <p key={n}>{error.message}</p>
          ))}
          {refusals.some(({ error }) => mayPass(error.cause)) && (
            <div className="actions">
              <button
                type="button"
                disabled={isPending}
                onClick={() => void send(refusals.map(({ file }) => file))}
              >
                Try again
              </button>
            </div>
          )}
        </div>
      )}
    </>
  );
}

/** A file that the server has judged and refused would only be refused again. */
function mayPass(error: unknown): boolean {
  return isTransient(error) || !(error instanceof ApiError && error.status >= 400);
}
