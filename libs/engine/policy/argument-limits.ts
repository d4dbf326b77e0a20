import { z } from 'zod';
import { isJsonObject, type Json, type JsonObject } from '#libs/platform/json';
import { hostOf, isAtHost } from './hosts';
import { oneOrMore } from './one-or-more';
import { isClearPath, isWithin } from './paths';

const folder = z
  .string()
  .min(1)
  .overwrite((text) => text.replace(/(?<=[/\\])\*\*$/, ''))
  .refine((text) => !text.includes('*'), 'must be a file or folder, which takes no wildcard')
  .refine(isClearPath, 'must be a plain path, without ..');

const host = z
  .string()
  .regex(
    /^((\*\.)?[^*/:?#]+|\[[\da-f:.]+\])$/i,
    "must be a host such as example.com or '*.example.com', with no scheme, port or path",
  )
  .overwrite((text) => hostOf(text) ?? '')
  .min(1, 'must be a host name or an address');

export const argumentLimit = z
  .strictObject({ paths: oneOrMore(folder).optional(), hosts: oneOrMore(host).optional() })
  .refine(({ paths, hosts }) => !paths !== !hosts, {
    error: 'must have either paths or hosts',
    when: ({ issues }) => issues.length === 0,
  });

type ArgumentLimit = z.infer<typeof argumentLimit>;

/**
 * Describes the limit that the arguments break, if they break one. A call with none of the limited
 * arguments breaks the limits too, so that neither a tool's default nor a misspelt name gets
 * through.
 */
export function brokenLimit(
  limits: Readonly<Record<string, ArgumentLimit>>,
  args: JsonObject,
): string | undefined {
  const checks = Object.entries(limits).map(([name, limit]) => ({
    name,
    limit,
    values: valuesAt(args, name.split('.')),
  }));
  if (checks.every(({ values }) => values.length === 0))
    return `${Object.keys(limits).join(' or ')} must be given`;

  const broken = checks.find(({ limit, values }) => !values.every((it) => isAllowed(limit, it)));
  if (!broken) return undefined;
  const { paths, hosts = [] } = broken.limit;
  return paths
    ? `${broken.name} must be a plain path within ${paths.join(' or ')}`
    : `${broken.name} must name the host ${hosts.join(' or ')}`;
}

function isAllowed({ paths = [], hosts = [] }: ArgumentLimit, value: Json): boolean {
  return (
    typeof value === 'string' &&
    (paths.some((allowed) => isWithin(allowed, value)) ||
      hosts.some((allowed) => isAtHost(allowed, value)))
  );
}

/** Every item of a list on the path counts. A path that leads through a scalar yields null. */
function valuesAt(value: Json, keys: readonly string[]): Json[] {
  if (Array.isArray(value)) return value.flatMap((item: Json) => valuesAt(item, keys));
  const [key, ...rest] = keys;
  if (key === undefined) return [value];
  if (!isJsonObject(value)) return [null];
  return Object.hasOwn(value, key) ? valuesAt(value[key] ?? null, rest) : [];
}
