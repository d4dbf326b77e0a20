import { useState } from 'react';
import type { Client } from 'throughline/client';
import { randomKey } from '../parts/actions';

export interface Outgoing {
  readonly text: string;
  readonly idempotencyKey?: string;
  readonly files?: readonly File[];
}

/** A file keeps its key, so that a message which is sent again stores nothing twice. */
const uploads = new WeakMap<File, { sessionId: string; idempotencyKey: string; id?: string }>();

export async function sendMessage(
  client: Client,
  sessionId: string,
  { text, idempotencyKey, files = [] }: Outgoing,
): Promise<void> {
  const attachments = [];
  for (const file of files) {
    const known = uploads.get(file);
    const upload =
      known?.sessionId === sessionId ? known : { sessionId, idempotencyKey: randomKey() };
    uploads.set(file, upload);
    upload.id ??= (
      await client.uploadArtifact(file, {
        name: file.name,
        sessionId,
        idempotencyKey: upload.idempotencyKey,
      })
    ).id;
    attachments.push(upload.id);
  }
  await client.submitMessage(sessionId, text, { idempotencyKey, attachments });
}

const PREFIX = 'throughline.unsent ';

interface Unsent {
  readonly text: string;
  /** The idempotency key stays with the text, so that resending after a lost answer stores it once. */
  readonly key: string;
}

export function useUnsent(storageKey: string): [Unsent, (text: string) => void] {
  const name = PREFIX + storageKey;
  const [unsent, setUnsent] = useState(
    () => (JSON.parse(sessionStorage.getItem(name) ?? 'null') as Unsent | null) ?? fresh(''),
  );
  const setText = (text: string): void => {
    const next = fresh(text);
    setUnsent(next);
    sessionStorage.removeItem(name);
    try {
      if (text) sessionStorage.setItem(name, JSON.stringify(next));
    } catch {
      // Text that is too long for the browser's storage can still be sent.
    }
  };
  return [unsent, setText];
}

export function forgetUnsent(): void {
  for (const name of Object.keys(sessionStorage))
    if (name.startsWith(PREFIX)) sessionStorage.removeItem(name);
}

function fresh(text: string): Unsent {
  return { text, key: randomKey() };
}
