import { readDocument, readTextPart, type Source } from '#libs/adapters/documents';
import { MarkerRefused } from '#libs/adapters/mcp';
import { SECRET_MARKER, redactorOf, type Redact } from '#libs/settings/secrets';
import { withFile } from './files';

const PART_BYTES = 4 * 1024 * 1024;

/** Parts overlap by more than the length of any secret, so that each secret lies whole in one part. */
const OVERLAP_BYTES = 16 * 1024;

/** The core also hides the deployment key, which a device on another machine knows only by its form. */
const LONG_WORD = /[\w+/-]{32,}/g;

/** Refuses a draft that has the marker, if the file that it would replace holds a secret. */
export async function assertKeepsSecrets(
  draft: string,
  file: string,
  redact: Redact,
): Promise<void> {
  if (!(await someTextInFile(draft, (text) => text.includes(SECRET_MARKER)))) return;
  const lostKeys = new Set<string>();
  const holdsSecret = await someTextInFile(file, (text) => {
    for (const key of possibleKeysIn(text)) lostKeys.add(key);
    return redact(text) !== text;
  });
  await someTextInFile(draft, (text) => {
    for (const key of possibleKeysIn(text)) lostKeys.delete(key);
    return lostKeys.size === 0;
  });
  if (holdsSecret || lostKeys.size > 0)
    throw new MarkerRefused(
      `The file holds a secret that is shown to you as ${SECRET_MARKER}, and this content would replace the real value with that marker.`,
    );
}

/** Tells whether the file holds a secret other than our tokens, which the core recognises itself. */
export function holdsOwnSecret(source: Source, redact: Redact): Promise<boolean> {
  const withoutTokens = redactorOf([]);
  return someTextInSource(source, (text) => redact(text) !== withoutTokens(text));
}

function possibleKeysIn(text: string): string[] {
  return (text.match(LONG_WORD) ?? []).filter((word) => /\d/.test(word));
}

function someTextInFile(file: string, test: (text: string) => boolean): Promise<boolean> {
  return withFile(file, ({ source }) => someTextInSource(source, test));
}

/** Tests all the text that an agent could get out of a file, part by part. */
async function someTextInSource(source: Source, test: (text: string) => boolean): Promise<boolean> {
  const contents = await readDocument(source);
  // Another attempt may find text, so the file cannot pass for one without any.
  if ('isTransient' in contents) throw new Error(contents.reason);
  if (contents.kind !== 'text') return false;
  if (!contents.isCut) return test(contents.text);
  for (let offset = 0; offset < source.bytes; offset += PART_BYTES)
    if (test((await readTextPart(source, offset, PART_BYTES + OVERLAP_BYTES)).text)) return true;
  return false;
}
