import { z } from 'zod';
import { builtInTools } from '../tools/built-ins';

/** In a pattern, `*` stands for any run of characters, dots included. */
export const toolPattern = z.string().regex(/^[\w.*-]{1,200}$/, {
  error: 'must be the name of a tool, in which * stands for anything',
  abort: true,
});

/**
 * A rule that can never apply would fail open, so this refuses a pattern that no tool could match.
 * It knows only the built-in tools declared so far, so the caller must have loaded every feature.
 */
export const matchablePattern = toolPattern.superRefine((pattern, context) => {
  const domains = new Set(builtInTools().map(({ name }) => name.replace(/\..*/, '')));
  if (canMatch(pattern, domains)) return;
  const forms = ['device.<slug>', 'mcp.<server>', ...domains].map((it) => `${it}.<tool>`);
  context.addIssue(
    `can match no tool: begin with '*.', or write ${forms.join(', ')}. A slug has no capitals`,
  );
});

function canMatch(pattern: string, builtInDomains: ReadonlySet<string>): boolean {
  const [head = ''] = pattern.split('*');
  const hasStar = head !== pattern;
  const [domain = '', source, tool] = head.split('.');
  if (source === undefined)
    return hasStar && ['device', 'mcp', ...builtInDomains].some((it) => it.startsWith(domain));
  if (builtInDomains.has(domain)) return true;
  if (domain === 'device' && source !== source.toLowerCase()) return false;
  return (domain === 'device' || domain === 'mcp') && (hasStar || Boolean(tool));
}

/** This avoids a regular expression, whose running time would grow with each further star. */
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
