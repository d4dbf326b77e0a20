import type { KeyObject } from 'node:crypto';
import { z } from 'zod';
import { FINDINGS, TrailTip, type Finding } from '#libs/contracts';
import {
  Unreadable,
  excessOfLine,
  isValidSignature,
  jsonIn,
  linesOf,
  publicKeyNameOf,
  signatureOf,
} from '#libs/contracts/seals';
import { digestOf } from '#libs/platform/json';
import { isEntry, nextSeq } from './entry';
import { Examiner } from './examiner';

const FORMAT = 'throughline-trail';

const span = z.object({ first: z.int(), last: TrailTip });
const header = z.strictObject({
  format: z.literal(FORMAT),
  version: z.literal(1),
  exportedAt: z.string(),
  deviceId: z.string(),
  /**
   * The signed header names the entry before the file's first, and the file's last, so that a cut
   * at either end shows.
   */
  after: TrailTip.nullable(),
  last: TrailTip.nullable(),
  /** These spans were erased. The chain goes on from the last entry of each. */
  erased: z.array(span).optional(),
  key: z.string(),
  signature: z.string(),
});
type Header = z.infer<typeof header>;

/** A span covers the entries of one upload. */
export type ErasedSpan = z.infer<typeof span>;

interface TrailFileReport {
  readonly deviceId: string;
  readonly entries: number;
  /** The device says that it has erased this many further entries. */
  readonly erased: number;
  readonly problems: readonly string[];
  readonly problemCount: number;
}

export function trailHeader(
  of: Pick<Header, 'deviceId' | 'after' | 'last' | 'erased'>,
  key: KeyObject,
): string {
  const unsigned = {
    format: FORMAT,
    version: 1,
    exportedAt: new Date().toISOString(),
    ...of,
    key: publicKeyNameOf(key),
  };
  return JSON.stringify({ ...unsigned, signature: signatureOf(messageOf(unsigned), key) });
}

export function describeFinding({ kind, seq }: Finding): string {
  return `Entry ${seq} ${FINDINGS[kind]}.`;
}

/** Returns undefined unless the file is a trail. Without `coreKey`, any key is accepted. */
export async function verifyTrailFile(
  path: string,
  coreKey: string | undefined,
): Promise<TrailFileReport | undefined> {
  let reading: { head: Header; examiner: Examiner; lastKey?: string } | undefined;
  let tooLarge: string | undefined;
  for await (const { text, number } of linesOf(path)) {
    const value = jsonIn(text);
    if (reading) {
      reading.examiner.take(value);
      skipErased(reading.examiner, reading.head);
      const excess = value === undefined && excessOfLine(text);
      if (excess) tooLarge ??= `Line ${number} ${excess}.`;
      if (isEntry(value)) reading.lastKey = value.key;
      continue;
    }
    if (!header.pick({ format: true }).strip().safeParse(value).success) return undefined;
    const { data: head } = header.safeParse(value);
    if (!head)
      throw new Unreadable(`The header of ${path} is damaged, or is that of a newer Throughline.`);
    const coreKeys = coreKey === undefined ? undefined : [coreKey];
    const examiner = new Examiner({ deviceId: head.deviceId, tip: head.after, coreKeys });
    reading = { head, examiner };
  }
  if (!reading) return undefined;

  const { head, examiner, lastKey } = reading;
  const ofFile = [
    tooLarge,
    examiner.entries === 0 && 'The file holds no entry.',
    (head.key !== (lastKey ?? head.key) ||
      !isValidSignature(head.signature, messageOf(head), head.key)) &&
      'The header is not as the key of the device signed it.',
    digestOf(examiner.tip) !== digestOf(head.last) &&
      `The file does not end with entry ${head.last?.seq ?? 0}, as its header says.`,
  ].filter((problem) => typeof problem === 'string');
  return {
    deviceId: head.deviceId,
    entries: examiner.entries,
    erased: (head.erased ?? []).reduce((sum, { first, last }) => sum + last.seq - first + 1, 0),
    problems: [...examiner.findings.map(describeFinding), ...ofFile],
    problemCount: examiner.findingCount + ofFile.length,
  };
}

function skipErased(examiner: Examiner, { erased = [] }: Header): void {
  for (const { first, last } of erased)
    if (first === nextSeq(examiner.tip) && last.seq >= first) examiner.tip = last;
}

function messageOf(head: object): string {
  return `throughline trail export 1\n${digestOf({ ...head, signature: undefined })}`;
}
