// Each decorator declares a DTO field once: its class-validator rules, and its OpenAPI schema.
import { applyDecorators } from '@nestjs/common';
import { ApiProperty, DECORATORS } from '@nestjs/swagger';
import {
  ArrayMaxSize,
  ArrayNotEmpty,
  IsArray,
  IsBoolean,
  IsIn,
  IsInt,
  IsNotEmpty,
  IsNumber,
  IsObject,
  IsString,
  Matches,
  Max,
  Min,
  ValidateBy,
  ValidateIf,
  isIn,
  type ValidationOptions,
} from 'class-validator';
import { z } from 'zod';
import { SCOPES, isScope } from '#libs/contracts';
import { checkWritten } from '#libs/settings';
import { explainedBy, quote } from './dto.pipe';

interface TextRules {
  readonly minLength?: 1;
  readonly maxLength?: number;
  readonly format?: TextFormat;
}

/** `name` completes the sentence "The field must be …". */
export interface TextFormat {
  readonly pattern: RegExp;
  readonly name: string;
}

type Rule = PropertyDecorator | false | undefined;

/** The rules run in order, and the first that fails is reported. */
function field(schema: object, rules: Rule[]): PropertyDecorator {
  return applyDecorators(
    ApiProperty(schema),
    ...rules.filter((rule) => typeof rule === 'function'),
  );
}

/** Unlike `IsOptional`, this refuses null. Write it above the decorator of the field's type. */
export function Optional(description?: string): PropertyDecorator {
  return (dto, name) => {
    // An object's schema lists its members under `required`, so `selfRequired` speaks for the field.
    const schema: unknown = Reflect.getMetadata(DECORATORS.API_MODEL_PROPERTIES, dto, name);
    const { required = false } = schema as { required?: string[] };
    ApiProperty({ required, selfRequired: false, description } as object)(dto, name);
    ValidateIf((_, value) => value !== undefined)(dto, name);
  };
}

export function Described(description: string): PropertyDecorator {
  return ApiProperty({ description });
}

function must(predicate: string, each = false): ValidationOptions {
  return { each, message: `${each ? 'Each of ' : ''}$property must ${predicate}.` };
}

function textRules({ minLength, maxLength, format }: TextRules, each = false): Rule[] {
  return [
    IsString(must('be a string', each)),
    minLength && IsNotEmpty(must('not be empty', each)),
    // `MaxLength` skips variation selectors, so it would let longer text pass.
    maxLength !== undefined &&
      Matches(
        RegExp(`^.{0,${maxLength}}$`, 's'),
        must(`have at most ${maxLength} characters`, each),
      ),
    format && Matches(format.pattern, must(`be ${format.name}`, each)),
  ];
}

function textSchema({ minLength, maxLength, format }: TextRules): object {
  return { type: 'string', minLength, maxLength, pattern: format?.pattern.source };
}

export function Text(rules: TextRules = {}): PropertyDecorator {
  return field(textSchema(rules), textRules(rules));
}

export function Texts({
  maxItems,
  ...rules
}: TextRules & { maxItems?: number }): PropertyDecorator {
  return field({ type: 'array', items: textSchema(rules), maxItems }, [
    IsArray(must('be an array')),
    maxItems !== undefined && ArrayMaxSize(maxItems, must(`have at most ${maxItems} items`)),
    ...textRules(rules, true),
  ]);
}

export function Name(): PropertyDecorator {
  return Text({ minLength: 1, maxLength: 200 });
}

export function Flag(): PropertyDecorator {
  return field({ type: Boolean }, [IsBoolean(must('be true or false'))]);
}

export function AnyObject(): PropertyDecorator {
  return field({ type: Object }, [IsObject(must('be an object'))]);
}

export function Integer(min: number, max: number): PropertyDecorator {
  const message = must(`be a whole number from ${min} to ${max}`);
  const rules = [IsInt(message), Min(min, message), Max(max, message)];
  return field({ type: 'integer', minimum: min, maximum: max }, rules);
}

export function Decimal(min: number, max: number): PropertyDecorator {
  const message = must(`be a number from ${min} to ${max}`);
  const rules = [IsNumber({}, message), Min(min, message), Max(max, message)];
  return field({ type: 'number', minimum: min, maximum: max }, rules);
}

function notOneOf(choices: string): ValidationOptions {
  return explainedBy((name, value) => `${name} must be one of ${choices}, not ${quote(value)}.`);
}

/** This rule stops at the first unknown item, where `each: true` would go through the whole list. */
function holdsOnly(choices: string, isKnown: (item: unknown) => boolean): Rule {
  const unknownIn = (items: unknown): unknown => (items as unknown[]).find((it) => !isKnown(it));
  return ValidateBy(
    { name: 'holdsOnly', validator: { validate: (items) => unknownIn(items) === undefined } },
    explainedBy(
      (name, items) => `${name} holds ${quote(unknownIn(items))}, which is none of ${choices}.`,
    ),
  );
}

export function OneOf(choices: readonly string[]): PropertyDecorator {
  return field({ type: String, enum: choices }, [IsIn(choices, notOneOf(choices.join(', ')))]);
}

export function SomeOf(choices: readonly string[], minItems?: 1): PropertyDecorator {
  return field({ type: String, enum: choices, isArray: true, minItems }, [
    IsArray(must('be an array')),
    minItems && ArrayNotEmpty(must('not be empty')),
    holdsOnly(choices.join(', '), (item) => isIn(item, choices)),
  ]);
}

const SCOPE_FORMS = `${SCOPES.join(', ')}, or mcp.<server>.<effect>`;

export function OneScope(): PropertyDecorator {
  return field({ type: String }, [
    ValidateBy({ name: 'isScope', validator: { validate: isScope } }, notOneOf(SCOPE_FORMS)),
  ]);
}

export function Scopes(): PropertyDecorator {
  const items = { type: 'string', description: `A scope is one of ${SCOPE_FORMS}.` };
  return field({ type: 'array', items }, [
    IsArray(must('be an array')),
    holdsOnly(SCOPE_FORMS, isScope),
  ]);
}

/**
 * Declares a field that has a structure of its own, or whose schema other code shares.
 * `ValidateNested` would copy the value, and build an error object for each item of a long list.
 */
export function Conforms(schema: z.ZodType): PropertyDecorator {
  const json = z.toJSONSchema(schema, { target: 'openapi-3.0', io: 'input' });
  const explained = explainedBy((name, value) => {
    // Only the first mistake is reported, and wording all those of a long list would take seconds.
    const wrong = Array.isArray(value) ? value.findIndex((item) => !schema.validate([item])) : -1;
    const part = wrong < 0 ? value : [(value as unknown[])[wrong]];
    const checked = checkWritten(z.object({ [name]: schema }), { [name]: part });
    return 'mistake' in checked
      ? checked.mistake.message.replace('known setting', 'known field')
      : '';
  });
  const validator = { validate: (value: unknown) => schema.validate(value) };
  return field({ ...json, selfRequired: true }, [
    ValidateBy({ name: 'conforms', validator }, explained),
  ]);
}
