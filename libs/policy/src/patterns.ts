import { z } from 'zod';

/** A tool's name, in which `*` stands for any run of characters, dots included. */
export const toolPattern = z
  .string()
  .regex(/^[\w.*-]{1,200}$/, 'must be the name of a tool, in which * stands for anything')
  .regex(/[.*]/, "can match no tool: write the whole name, or begin with '*.'");

/** Not a regular expression, whose time would grow with each further star. */
export function matches(pattern: string, name: string): boolean {
  const [head = '', ...parts] = pattern.split('*');
  const tail = parts.pop();
  if (tail === undefined) return name === head;
  if (!name.startsWith(head)) return false;
  let from = head.length;
  for (const part of parts) {
    const at = name.indexOf(part, from);
    if (at < 0) return false;
    from = at + part.length;
  }
  return name.slice(from).endsWith(tail);
}

export function matchesAny(patterns: readonly string[], name: string): boolean {
  return patterns.some((pattern) => matches(pattern, name));
}
