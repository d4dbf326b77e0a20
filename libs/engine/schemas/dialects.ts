// Real servers mix JSON Schema's drafts with OpenAPI, and write patterns for their own language.
import { Ajv, type Options } from 'ajv';
import { Ajv2019 } from 'ajv/dist/2019';
import { Ajv2020 } from 'ajv/dist/2020';
import { isJsonObject, type Json, type JsonObject } from '#libs/platform/json';

/** The members of these keywords are schemas, under names that anybody may choose. */
const NAMED = /^(properties|patternProperties|dependentSchemas|dependencies|definitions|\$defs)$/;
const DATA = /^(const|enum|default|examples?|dependentRequired)$/;

/** A schema without `$schema` is 2020-12, as in MCP. Only older drafts have tuples in `items`. */
export function dialectOf(schema: JsonObject): new (options: Options) => Ajv {
  const uri = typeof schema.$schema === 'string' ? schema.$schema : '2020-12';
  if (!/2019-09|2020-12/.test(uri)) return Ajv;
  const hasOldTuples = JSON.stringify(schema).includes('"items":[');
  return uri.includes('2019-09') || hasOldTuples ? Ajv2019 : Ajv2020;
}

/** Returns the same schema without the spellings of draft 3, draft 4 and OpenAPI that Ajv refuses. */
export function modernised(schema: JsonObject): JsonObject {
  const kept = Object.entries(schema).flatMap(([keyword, value]): [string, Json][] => {
    if (isObsolete(keyword, value, schema)) return [];
    if (DATA.test(keyword)) return [[keyword, value]];
    if (NAMED.test(keyword) && isJsonObject(value)) {
      const members = Object.entries(value).map(([name, member]) => [name, within(member)]);
      return [[keyword, Object.fromEntries(members) as JsonObject]];
    }
    return [[keyword, within(value)]];
  });
  const { minimum, maximum, exclusiveMinimum, exclusiveMaximum } = schema;
  return {
    ...Object.fromEntries(kept),
    ...(exclusiveMinimum === true && minimum !== undefined && { exclusiveMinimum: minimum }),
    ...(exclusiveMaximum === true && maximum !== undefined && { exclusiveMaximum: maximum }),
  };
}

function within(value: Json): Json {
  if (Array.isArray(value)) return value.map(within);
  return isJsonObject(value) ? modernised(value) : value;
}

function isObsolete(keyword: string, value: Json, schema: JsonObject): boolean {
  if (['$schema', '$async', 'id'].includes(keyword)) return true;
  if (keyword === 'nullable') return value !== true || schema.type === undefined;
  if (value === null) return !DATA.test(keyword);
  return typeof value === 'boolean' && /^(required|exclusiveM(in|ax)imum)$/.test(keyword);
}

/** Also reads Python, Go and Java syntax, and escapes such as `\_` that Unicode mode refuses. */
export function tolerantRegExp(pattern: string, unicode: string): RegExp {
  const [prefix = '', flags = ''] = /^\(\?([ims]+)\)/.exec(pattern) ?? [];
  const anchors: Partial<Record<string, string>> = { '\\A': '^', '\\Z': '$', '\\z': '$' };
  const source = pattern
    .slice(prefix.length)
    .replace(/\\.|\(\?P</gs, (piece) => (piece === '(?P<' ? '(?<' : (anchors[piece] ?? piece)));
  try {
    return new RegExp(source, flags + unicode);
  } catch {
    return new RegExp(source, flags);
  }
}
