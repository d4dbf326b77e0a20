import { readFileSync } from 'node:fs';
import { LineCounter, isMap, isNode, isScalar, parseDocument, type Document } from 'yaml';
import { z } from 'zod';
import { messageOf } from '#libs/logging';
import { BadSetting, probablyMeant } from './bad-setting';
import { Limits } from './limits';

const LIMIT_NAMES = Object.keys(new Limits());

/** These set a timer, which cannot count beyond some weeks. */
const TIMERS: readonly string[] = [
  'linkPingSeconds',
  'modelSilenceSeconds',
] satisfies (keyof Limits)[];

function limit(name: string): z.ZodType {
  const most = TIMERS.includes(name) ? 86_400 : 1_000_000_000;
  return z
    .int('must be a whole number')
    .min(1, 'must be at least 1')
    .max(most, `must be at most ${most}`)
    .optional();
}

const configSchema = z
  .strictObject(
    {
      limits: z
        .strictObject(
          Object.fromEntries(LIMIT_NAMES.map((name) => [name, limit(name)])),
          'must be a mapping of names to numbers',
        )
        .nullish(),
    },
    'must be a mapping of sections',
  )
  .nullable();

export interface Config {
  readonly limits: Limits;
}

export function readConfig(file: string | undefined): Config {
  if (file === undefined) return { limits: new Limits() };
  const lines = new LineCounter();
  const document = parseDocument(readText(file), { lineCounter: lines, prettyErrors: false });
  const mistake = (offset: number, what: string): BadSetting =>
    new BadSetting(`${file}, line ${lines.linePos(offset).line}: ${what}`);

  const [syntaxError] = document.errors;
  if (syntaxError) throw mistake(syntaxError.pos[0], `${syntaxError.message}.`);

  const parsed = configSchema.safeParse(document.toJS());
  if (parsed.success) return { limits: Object.assign(new Limits(), parsed.data?.limits) };

  const [issue] = parsed.error.issues as [z.core.$ZodIssue];
  if (issue.code !== 'unrecognized_keys') {
    throw mistake(
      offsetOf(document, issue.path),
      `${issue.path.join('.') || 'the file'} ${issue.message}.`,
    );
  }
  const [key = ''] = issue.keys;
  const path = [...issue.path, key];
  const meant = probablyMeant(key, ['limits', ...LIMIT_NAMES]);
  const hint = meant && meant !== key ? ` Did you mean ${meant}?` : '';
  throw mistake(offsetOf(document, path), `${path.join('.')} is not a known setting.${hint}`);
}

/** Windows PowerShell writes UTF-16, and says so in a byte order mark. */
function readText(file: string): string {
  try {
    const bytes = readFileSync(file);
    const mark = bytes.subarray(0, 2).toString('hex');
    const encoding = mark === 'fffe' ? 'utf-16le' : mark === 'feff' ? 'utf-16be' : 'utf-8';
    return new TextDecoder(encoding).decode(bytes).replace(/\r\n?/g, '\n');
  } catch (error) {
    throw new BadSetting(`THROUGHLINE_CONFIG cannot be read: ${messageOf(error)}`);
  }
}

function offsetOf(document: Document, path: readonly PropertyKey[]): number {
  const parent = document.getIn(path.slice(0, -1), true);
  const node = isMap(parent)
    ? parent.items.find(({ key }) => isScalar(key) && String(key.value) === path.at(-1))?.key
    : parent;
  return (isNode(node) ? node.range?.[0] : undefined) ?? 0;
}
