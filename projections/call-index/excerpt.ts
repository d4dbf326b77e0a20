import { shortened } from '#libs/contracts';
import { isJsonObject, type Json } from '#libs/platform/json';

const VALUE_LENGTH = 80;
const EXCERPT_LENGTH = 300;

/** The shortest arguments come first, so that a path is not crowded out by a file's content. */
export function excerptOf(args: Json): string {
  const brief = (value: Json): string => shortened(JSON.stringify(value), VALUE_LENGTH);
  const parts = isJsonObject(args)
    ? Object.entries(args).map(([name, value]) => `${name}=${brief(value)}`)
    : [brief(args)];
  return shortened(parts.sort((a, b) => a.length - b.length).join(' '), EXCERPT_LENGTH);
}
