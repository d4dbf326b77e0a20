import { InvalidArgumentError } from 'commander';
import { ORDERS, SCOPES, isScope, type Scope } from '#libs/contracts/vocabulary';
import { isJsonObject, parseJson, type JsonObject } from '#libs/platform/json';
import { messageOf } from '#libs/platform/logging';

export interface Limit {
  readonly limit?: number;
}

export const ORDER_OPTION = ['--order <first>', 'list these first', ORDERS] as const;

export function wholeNumber(text: string): number {
  if (/^\d+$/.test(text)) return Number(text);
  throw new InvalidArgumentError('It must be a whole number.');
}

export function count(text: string): number {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new InvalidArgumentError('It must be a whole number above 0.');
}

export function wordsIn(text: string): string[] {
  return text.split(/[\s,]+/).filter(Boolean);
}

/** Parses a filter. An empty value, as from an unset variable, must not come to mean everything. */
export function nonEmpty(text: string): string {
  if (wordsIn(text).length === 0) throw new InvalidArgumentError('It is empty.');
  return text;
}

export function nonEmptyWords(text: string): string[] {
  return wordsIn(nonEmpty(text));
}

export function listOf<Word extends string>(words: readonly Word[]): (text: string) => Word[] {
  return (text) =>
    wordsIn(text).map((given) => {
      const word = words.find((candidate) => candidate === given);
      if (!word) throw new InvalidArgumentError(`${given} is not one of ${words.join(', ')}.`);
      return word;
    });
}

/** Takes a word in either letter case. */
export function oneOf<Word extends string>(words: readonly Word[]): (text: string) => Word {
  return (text) => {
    const word = words.find((candidate) => candidate.toLowerCase() === text.toLowerCase());
    if (word) return word;
    throw new InvalidArgumentError(`It must be one of ${words.join(', ').toLowerCase()}.`);
  };
}

export function scopeList(text: string): Scope[] {
  const known = `${SCOPES.join(', ')}, or mcp.<server>.<effect>`;
  return wordsIn(text).map((given) => {
    if (isScope(given)) return given;
    throw new InvalidArgumentError(`${given} is not one of ${known}.`);
  });
}

export function jsonObject(text: string): JsonObject {
  try {
    const value = parseJson(text);
    if (isJsonObject(value)) return value;
  } catch (error) {
    throw new InvalidArgumentError(`It ${messageOf(error)}.`);
  }
  throw new InvalidArgumentError('It must be a JSON object.');
}
