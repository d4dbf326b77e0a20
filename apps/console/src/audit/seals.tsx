import { Download } from 'lucide-react';
import type { ReactNode } from 'react';
import { LogExport, type Client } from 'throughline/client';
import { useAction } from '../parts/actions';
import { Copyable } from '../parts/copy';
import { Dialog, DialogButton } from '../parts/dialog';
import { download } from '../parts/files';
import { ActionButton } from '../parts/form';
import { Facts } from '../parts/page';
import { useGet } from '../parts/queries';
import { Badge, Loaded, Notice, Problem, Spinner } from '../parts/states';
import { exactTime } from '../parts/time';
import { counted } from '../parts/visible';

const POLL_MS = 5000;
const KEY_FILE = 'throughline-key.pem';

export function Seals(): ReactNode {
  const status = useGet('/v1/audit/seals', { staleTime: 0, refetchInterval: POLL_MS });
  const sealing = useAction(seal, { onSuccess: () => status.refetch() });
  const saving = useAction(exportLog, { onSuccess: () => status.refetch() });
  const unsealed = status.data?.unsealedStreams;
  const badge =
    unsealed === 0 ? (
      <Badge tone="good">Everything is sealed</Badge>
    ) : (
      unsealed && <Badge>{counted(unsealed, 'stream')} to seal</Badge>
    );
  const dialog = (
    <Dialog title="Seals and export">
      <p>
        The core regularly signs the newest event of each stream. An export that ends with such a
        seal can be checked without the server.
      </p>
      <Loaded query={status}>
        {({ last, publicKey }) => (
          <>
            <Facts
              of={{
                Status: badge,
                'Last seal': last ? exactTime(last.at) : 'None yet',
                'Public key': (
                  <button className="quiet" onClick={() => download(KEY_FILE, [publicKey])}>
                    Save as {KEY_FILE}
                  </button>
                ),
              }}
            />
            {saving.data && (
              <Notice tone="good">
                <div className="stack" role="status">
                  <p>
                    Exported {counted(saving.data.events, 'event')}. To check them offline, against
                    a key that you saved earlier:
                  </p>
                  <Copyable
                    label="command"
                    text={`npx throughline audit verify ${saving.data.name} --key ${KEY_FILE}`}
                  />
                </div>
              </Notice>
            )}
          </>
        )}
      </Loaded>
      <Problem error={sealing.error ?? saving.error} />
      <div className="actions">
        <ActionButton action={sealing}>Seal now</ActionButton>
        <ActionButton action={saving}>
          {saving.isPending ? <Spinner /> : <Download />} Export the whole log
        </ActionButton>
      </div>
    </Dialog>
  );
  return (
    <>
      {badge}
      <DialogButton dialog={dialog}>Export…</DialogButton>
    </>
  );
}

function seal(client: Client): Promise<unknown> {
  return client.request('post', '/v1/audit/seals', { repeatable: true });
}

/** Collects the export in blobs, which the browser can keep on disk. */
async function exportLog(client: Client): Promise<{ name: string; events: number }> {
  await seal(client);
  const reading = new LogExport(client);
  const parts: Blob[] = [];
  for await (const text of reading.body()) parts.push(new Blob([text]));
  const name = `throughline-${new Date().toISOString().slice(0, 19).replaceAll(':', '')}.jsonl`;
  download(name, [reading.header, ...parts]);
  return { name, events: reading.events };
}
