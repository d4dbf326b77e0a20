import { hash } from 'node:crypto';
import { Script, createContext } from 'node:vm';
import type { Ajv, ErrorObject, Options, ValidateFunction } from 'ajv';
import { LRUCache } from 'lru-cache';
import { MAX_SCHEMA_BYTES, MAX_SCHEMA_DEPTH } from '#libs/contracts/vocabulary';
import { depthOf, isJsonObject, jsonBytes, type Json, type JsonObject } from '#libs/platform/json';
import { messageOf } from '#libs/platform/logging';
import { dialectOf, modernised, tolerantRegExp } from './dialects';

/** A schema comes from a device. A `pattern` or `$ref` in it must not be able to run for ever. */
const TIMEOUT_MS = 1000;

/** Without these, a check takes at most as many steps as the schema's size times the arguments'. */
const UNBOUNDED_KEYWORDS = /"(pattern|patternProperties|uniqueItems|\$ref|\$\w+Ref)":/;
const QUICK_SCHEMA_LENGTH = 4096;
const QUICK_STEPS = 200_000;

const OPTIONS: Options = {
  strict: false,
  logger: false,
  validateFormats: false,
  ownProperties: true,
  code: { regExp: Object.assign(tolerantRegExp, { code: 'tolerantRegExp' }) },
};

const COMPILING: Options = { ...OPTIONS, meta: false, validateSchema: false, inlineRefs: false };

const validators = new LRUCache<string, ValidateFunction>({ max: 1024 });
const metaValidators = new Map<unknown, Ajv>();
const context = createContext({ work: undefined });
const perform = new Script('work()');

export function schemaProblem(schema: JsonObject): string | undefined {
  if (jsonBytes(schema) > MAX_SCHEMA_BYTES) return `is larger than ${MAX_SCHEMA_BYTES} bytes`;
  if (depthOf(schema) > MAX_SCHEMA_DEPTH) return `is nested deeper than ${MAX_SCHEMA_DEPTH} levels`;
  try {
    assertValid(schema);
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
 * one timeout, so that many calls cannot take longer than one. Their schemas must be usable.
 */
export function argumentsProblems(checks: readonly ArgumentsCheck[]): (string | undefined)[] {
  const compiled = checks.map(({ schema, args }) => ({ validate: validatorOf(schema), args }));
  if (areQuick(checks)) return compiled.map(({ validate, args }) => problemOf(validate, args));
  const problems: (string | undefined)[] = [];
  context.work = () => {
    for (const { validate, args } of compiled) problems.push(problemOf(validate, args));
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

/** Tells whether the checks are certain to end within milliseconds, whatever they hold. */
export function areQuick(checks: readonly ArgumentsCheck[]): boolean {
  const schemas = JSON.stringify(checks.map(({ schema }) => schema));
  return (
    schemas.length <= QUICK_SCHEMA_LENGTH &&
    !UNBOUNDED_KEYWORDS.test(schemas) &&
    schemas.length * JSON.stringify(checks.map(({ args }) => args)).length <= QUICK_STEPS
  );
}

function problemOf(validate: ValidateFunction, args: Json): string | undefined {
  if (!isJsonObject(args)) return 'The arguments must be a JSON object.';
  try {
    return validate(args) ? undefined : (validate.errors ?? []).map(describe).join(' ');
  } catch (error) {
    // Ajv fails on some arguments, such as an object whose `valueOf` it would call.
    return `The arguments could not be checked against their schema: ${messageOf(error)}`;
  }
}

function assertValid(schema: JsonObject): void {
  const Dialect = dialectOf(schema);
  const meta = metaValidators.get(Dialect) ?? new Dialect(OPTIONS);
  metaValidators.set(Dialect, meta);
  if (meta.validateSchema(modernised(schema)) !== true)
    throw new Error(meta.errorsText(meta.errors?.slice(0, 1), { dataVar: 'schema' }));
}

/** Each schema gets a compiler of its own, so that no `$id` can shadow another device's. */
function validatorOf(schema: JsonObject): ValidateFunction {
  const digest = hash('sha256', JSON.stringify(schema));
  const validate =
    validators.get(digest) ?? new (dialectOf(schema))(COMPILING).compile(modernised(schema));
  validators.set(digest, validate);
  return validate;
}

function describe({ instancePath, message = 'is not valid', params }: ErrorObject): string {
  const extra: unknown = params.additionalProperty;
  return `arguments${instancePath} ${message}${typeof extra === 'string' ? `: ${extra}` : ''}.`;
}
