import type { ArgumentMetadata, PipeTransform } from '@nestjs/common';
import { validateSync, type ValidationError, type ValidationOptions } from 'class-validator';
import { Invalid } from '#libs/contracts';
import { isJsonObject } from '#libs/platform/json';

/**
 * Turns a body or a query into its DTO, and has class-validator check it. The contract promises a
 * 400 for every unknown field of a body, so this pipe looks for those itself: Nest's `ValidationPipe`
 * drops `__proto__` silently, and class-validator's whitelist takes `constructor` for a known field.
 */
export class DtoPipe implements PipeTransform {
  transform(value: unknown, { type, metatype }: ArgumentMetadata): unknown {
    if ((type !== 'body' && type !== 'query') || !metatype) return value;
    const input = value === undefined ? {} : value;
    if (!isJsonObject(input)) throw new Invalid('The body must be a JSON object.');

    const dto = new metatype() as Record<string, unknown>;
    const fields = Object.keys(dto);
    if (type === 'body') refuseUnknown('field', Object.keys(input), fields);
    for (const name of fields.filter((name) => Object.hasOwn(input, name))) {
      const isNumber = type === 'query' && Reflect.getMetadata('design:type', dto, name) === Number;
      dto[name] = isNumber ? numberIn(input[name]) : input[name];
    }

    // Without `forbidUnknownValues: false`, a DTO that has no fields would be an error.
    const errors = validateSync(dto, { stopAtFirstError: true, forbidUnknownValues: false });
    if (errors.length > 0) throw new Invalid(errors.map(sentenceFor).join(' '));
    return dto;
  }
}

export function refuseUnknown(what: string, given: string[], fields: string[]): void {
  const unknown = given.filter((name) => !fields.includes(name));
  if (unknown.length === 0) return;
  const known =
    fields.length > 0 ? `The ${what}s are ${fields.join(', ')}.` : 'This route takes none.';
  throw new Invalid(`Unknown ${what} ${unknown.slice(0, 10).map(quote).join(', ')}. ${known}`);
}

/** Only digits count, since `Number` would also take "", "0x10" and "1e3". */
function numberIn(text: unknown): number {
  return typeof text === 'string' && /^\d+$/.test(text) ? Number(text) : NaN;
}

type Explain = (name: string, value: unknown) => string;

/**
 * Builds an error message that quotes the input. A `message` must not hold input, because
 * class-validator would expand `$value` and `$property` in it.
 */
export function explainedBy(explain: Explain): ValidationOptions {
  return { message: '$property is not valid.', context: { explain } };
}

function sentenceFor({ property, value, constraints, contexts }: ValidationError): string {
  if (value === undefined) return `${property} is required.`;
  const [context] = Object.values<{ explain?: Explain }>(contexts ?? {});
  return context?.explain?.(property, value) ?? Object.values(constraints ?? {}).join(' ');
}

export function quote(value: unknown): string {
  return JSON.stringify(value).slice(0, 80);
}
