import { LRUCache } from 'lru-cache';
import type { Effect } from '#libs/contracts';
import { digestOf, type JsonObject } from '#libs/platform/json';
import { SECRET_MARKER, someText, type Redact } from '#libs/settings/secrets';

const REMEMBERED_CONTEXTS = 10_000;
const CONTEXT_LENGTH = 40;
const LAST_WORD = /[\p{L}\p{N}_]*[^\p{L}\p{N}_]*$/u;

/** The call was not made, since it could have written the marker over a secret. */
export class MarkerRefused extends Error {
  constructor(reason: string) {
    super(
      `${reason} Nothing was changed. Leave the part with ${SECRET_MARKER} as it is and edit only the rest, or ask the user to make the change.`,
    );
  }
}

/**
 * Keeps an agent from writing the marker back through a tool whose target we cannot see. A call may
 * hold the marker only after a word that an output has shown before a literal one, and never before
 * a secret. Whatever is unknown is refused, so a restart loses no protection.
 */
export class MarkerGuard {
  private readonly contexts = new LRUCache<string, 'literal' | 'secret'>({
    max: REMEMBERED_CONTEXTS,
  });

  /** Wraps a redactor, so that this guard learns what each marker in its result stands for. */
  observing(redact: Redact): Redact {
    return (text) => {
      const result = redact(text);
      const literals = contextsIn(text);
      // With the literal markers out of the way, each one that remains stands for a secret.
      const hidden = literals.length > 0 ? redact(text.replaceAll(SECRET_MARKER, '[]')) : result;
      for (const context of contextsIn(hidden)) this.contexts.set(context, 'secret');
      for (const context of literals)
        this.contexts.set(context, this.contexts.get(context) ?? 'literal');
      return result;
    };
  }

  check(effect: Effect, args: JsonObject): void {
    const mayHideSecret = (text: string): boolean =>
      contextsIn(text).some((context) => this.contexts.get(context) !== 'literal');
    if (effect !== 'read' && someText(args, mayHideSecret))
      throw new MarkerRefused(
        `The arguments hold ${SECRET_MARKER}, which is shown to you in place of a secret and could overwrite the real value. If a file really has that text, read the file again first.`,
      );
  }
}

/** Returns, for each marker, the digest of the word and punctuation before it, such as `API_KEY="`. */
function contextsIn(text: string): string[] {
  return text
    .split(SECRET_MARKER)
    .slice(0, -1)
    .map((before) => digestOf(LAST_WORD.exec(before.slice(-CONTEXT_LENGTH))?.[0] ?? ''));
}
