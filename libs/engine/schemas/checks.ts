import { Script, createContext } from 'node:vm';
import type { Ajv, ErrorObject, Options, ValidateFunction } from 'ajv';
import { LRUCache } from 'lru-cache';
import { MAX_SCHEMA_BYTES, MAX_SCHEMA_DEPTH } from '#libs/contracts/vocabulary';
import {
  depthOf,
  digestOf,
  isJsonObject,
  jsonBytes,
  type Json,
  type JsonObject,
} from '#libs/platform/json';
import { messageOf } from '#libs/platform/logging';
import { dialectOf, modernised, tolerantRegExp } from './dialects';

/** A schema comes from a device. A `pattern` or `$ref` in it must not be able to run for ever. */
const TIMEOUT_MS = 1000;

const OPTIONS: Options = {
  strict: false,
  logger: false,
  validateFormats: false,
  ownProperties: true,
  code: { regExp: Object.assign(tolerantRegExp, { code: 'tolerantRegExp' }) },
};

const validators = new LRUCache<string, ValidateFunction>({ max: 1024 });
const metaValidators = new Map<unknown, Ajv>();
const context = createContext({ work: undefined });
const perform = new Script('work()');

export function schemaProblem(schema: JsonObject): string | undefined {
  if (jsonBytes(schema) > MAX_SCHEMA_BYTES) return `is larger than ${MAX_SCHEMA_BYTES} bytes`;
  if (depthOf(schema) > MAX_SCHEMA_DEPTH) return `is nested deeper than ${MAX_SCHEMA_DEPTH} levels`;
  try {
    validatorOf(schema);
    return undefined;
  } catch (error) {
    return `is not a usable JSON Schema: ${messageOf(error)}`;
  }
}

export interface ArgumentsCheck {
  readonly schema: JsonObject;
  readonly args: Json;
}

/**
 * Says why each check's arguments do not fit, or gives undefined where they do. The checks share
 * one timeout, so that many calls cannot take longer than one.
 */
export function argumentsProblems(checks: readonly ArgumentsCheck[]): (string | undefined)[] {
  const compiled = checks.map(({ schema, args }) => ({ validate: validatorOf(schema), args }));
  const problems: (string | undefined)[] = [];
  context.work = () => {
    for (const { validate, args } of compiled) {
      if (!isJsonObject(args)) problems.push('The arguments must be a JSON object.');
      else
        problems.push(validate(args) ? undefined : (validate.errors ?? []).map(describe).join(' '));
    }
  };
  try {
    perform.runInContext(context, { timeout: TIMEOUT_MS });
    return problems;
  } catch {
    const unchecked = "Checking this step's arguments against their schemas did not end.";
    return checks.map((_, n) => (n < problems.length ? problems[n] : unchecked));
  } finally {
    context.work = undefined;
  }
}

export function argumentsProblem(schema: JsonObject, args: Json): string | undefined {
  return argumentsProblems([{ schema, args }])[0];
}

function validatorOf(schema: JsonObject): ValidateFunction {
  const digest = digestOf(schema);
  const validate = validators.get(digest) ?? compile(schema);
  validators.set(digest, validate);
  return validate;
}

/** Each schema gets a compiler of its own, so that no `$id` can shadow another device's. */
function compile(given: JsonObject): ValidateFunction {
  const Dialect = dialectOf(given);
  const schema = modernised(given);
  const meta = metaValidators.get(Dialect) ?? new Dialect(OPTIONS);
  metaValidators.set(Dialect, meta);
  if (meta.validateSchema(schema) !== true) {
    throw new Error(meta.errorsText(meta.errors?.slice(0, 1), { dataVar: 'schema' }));
  }
  return new Dialect({ ...OPTIONS, meta: false, validateSchema: false, inlineRefs: false }).compile(
    schema,
  );
}

function describe({ instancePath, message = 'is not valid', params }: ErrorObject): string {
  const extra: unknown = params.additionalProperty;
  return `arguments${instancePath} ${message}${typeof extra === 'string' ? `: ${extra}` : ''}.`;
}
