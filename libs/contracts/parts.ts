// A tool's output may be `{content: [parts]}`, in the shape of an MCP result.
import { isJsonObject, type Json, type JsonObject } from '#libs/platform/json';

/** These fields of a part, or of its resource, hold base64. */
const BASE64_FIELDS = ['data', 'blob'];
const DATA_URL_PREFIX = /^data:[^,]{0,200};base64,/;
const MEDIA_TYPE = /^[\w.+-]{1,64}\/[\w.+-]{1,127}(?=\s*(;|$))/;

/** A shorter base64 string could be any word of a text. */
const MIN_REPEATED_LENGTH = 32;

export interface Binary {
  readonly base64: string;
  readonly type: 'image' | 'audio' | 'resource';
  readonly mediaType: string | undefined;
  readonly uri: string | undefined;
}

/** This replaces a part's base64. It names the artifact with the bytes, or says why there is none. */
export type BinaryReference = { readonly artifactId: string } | { readonly omitted: string };

export function hasParts(output: unknown): output is JsonObject & { content: readonly Json[] } {
  return (
    isJsonObject(output) &&
    Array.isArray(output.content) &&
    output.content.some((part) => isJsonObject(part) && typeof part.type === 'string')
  );
}

export function binaryOf(part: Json): Binary | undefined {
  if (!isJsonObject(part)) return undefined;
  const { type } = part;
  if (type !== 'image' && type !== 'audio' && type !== 'resource') return undefined;
  const holder = type === 'resource' ? part.resource : part;
  if (!isJsonObject(holder)) return undefined;
  const base64 = stringIn(holder, type === 'resource' ? 'blob' : 'data')?.replace(
    DATA_URL_PREFIX,
    '',
  );
  if (!base64 || /[^\w+/=\r\n-]/.test(base64)) return undefined;
  const mediaType = MEDIA_TYPE.exec(stringIn(holder, 'mimeType') ?? '')?.[0].toLowerCase();
  return { base64, type, mediaType, uri: stringIn(holder, 'uri') };
}

/** Lists the binaries in the order of their parts. Bytes that several parts share are listed once. */
export function binariesIn(output: Json): Binary[] {
  const distinct = new Map<string, Binary>();
  for (const binary of hasParts(output) ? output.content.map(binaryOf) : [])
    if (binary && !distinct.has(binary.base64)) distinct.set(binary.base64, binary);
  return [...distinct.values()];
}

/**
 * Replaces each base64 string that `references` has, wherever it stands. Servers repeat their
 * parts in `structuredContent`, and that again as JSON in a text part.
 */
export function withReferences(
  value: Json,
  references: ReadonlyMap<string, BinaryReference>,
): Json {
  if (references.size === 0) return value;
  if (typeof value === 'string') return textWithReferences(value, references);
  if (Array.isArray(value)) return value.map((item: Json) => withReferences(item, references));
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, item]) => {
      const reference =
        BASE64_FIELDS.includes(key) &&
        typeof item === 'string' &&
        references.get(item.replace(DATA_URL_PREFIX, ''));
      return reference ? Object.entries(reference) : [[key, withReferences(item, references)]];
    }),
  );
}

/** Each binary part keeps its place, and says that its bytes were left out. */
export function withoutBinaries(output: Json, omitted = 'The bytes were left out.'): Json {
  return withReferences(
    output,
    new Map(binariesIn(output).map(({ base64 }) => [base64, { omitted }])),
  );
}

/** Renders an output for a person or a model. A text part becomes its text, and all else JSON. */
export function textOf(output: unknown): string {
  if (typeof output === 'string') return output;
  if (!hasParts(output)) return JSON.stringify(output);
  const { content, ...others } = output;
  const rest = Object.keys(others).length > 0 ? [JSON.stringify(others)] : [];
  return [...content.map(textOfPart), ...rest].join('\n');
}

function textOfPart(part: Json): string {
  if (!isJsonObject(part)) return JSON.stringify(part);
  if (part.type === 'text' && typeof part.text === 'string') return part.text;
  if (part.type !== 'resource' || !isJsonObject(part.resource)) return JSON.stringify(part);
  const { text, ...resource } = part.resource;
  return typeof text === 'string'
    ? `${JSON.stringify({ ...part, resource })}\n${text}`
    : JSON.stringify(part);
}

function textWithReferences(
  text: string,
  references: ReadonlyMap<string, BinaryReference>,
): string {
  const replaced = (found: string): string => {
    const reference = found.length >= MIN_REPEATED_LENGTH && references.get(found);
    if (!reference) return found;
    return 'artifactId' in reference ? `[artifact ${reference.artifactId}]` : '[bytes left out]';
  };
  return replaced(text).replace(/[\w+/-]+=*/g, replaced);
}

function stringIn(object: JsonObject, key: string): string | undefined {
  const value = object[key];
  return typeof value === 'string' ? value : undefined;
}
