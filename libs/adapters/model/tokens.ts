// Providers' tokenizers differ and are not available here, so tokens are estimated. Counting bytes
// would be too rough: a token is four bytes of prose, but fewer than two of CSV, ids or base64.
import type { LanguageModelV3Message } from '@ai-sdk/provider';

/** Each match stands for one token. The pieces are short, so that the estimate errs on the high side. */
const TOKEN = /[A-Z]?[a-z]{1,5}|[A-Z]{1,2}|[!-/:-@[-`{-~]{1,2}|[\u0080-\u07ff]{1,2}|\s{2,8}|[^ ]/gu;

/** Tokenizers split at least here, so a text has no fewer tokens than it has matches. */
const WORD = /[\p{L}\p{M}]+|\d{1,3}/gu;

/** A provider charges this much for the largest image that we send. */
export const IMAGE_TOKENS = 1600;

/** A chat template puts this many tokens around a message, a call or a result. */
const FRAMING_TOKENS = 8;

export function tokensIn(value: unknown): number {
  return scan(TOKEN, typeof value === 'string' ? value : JSON.stringify(value)).count;
}

/** Reasoning is mostly prose, or encrypted prose, which is longer than the tokens that it stands for. */
export function tokensInState(state: unknown): number {
  return state === undefined ? 0 : Math.ceil(JSON.stringify(state).length / 4);
}

export function tokensInMessages(messages: readonly LanguageModelV3Message[]): number {
  return sum(
    messages.map(({ content, providerOptions }) =>
      typeof content === 'string'
        ? tokensIn(content)
        : FRAMING_TOKENS + tokensInState(providerOptions) + sum(content.map(tokensInPart)),
    ),
  );
}

function tokensInPart(part: Exclude<LanguageModelV3Message['content'], string>[number]): number {
  const state = tokensInState(part.providerOptions);
  switch (part.type) {
    case 'text':
      return state + tokensIn(part.text);
    case 'reasoning':
      return state + tokensInState(part.text);
    case 'tool-call':
      return state + FRAMING_TOKENS + tokensIn([part.toolName, part.input]);
    case 'tool-result': {
      const { output } = part;
      if (output.type === 'text') return FRAMING_TOKENS + tokensIn(output.value);
      const items = output.type === 'content' ? output.value : [];
      return sum(items.map((it) => (it.type === 'text' ? tokensIn(it.text) : IMAGE_TOKENS)));
    }
    default:
      return IMAGE_TOKENS;
  }
}

export function sum(counts: readonly number[]): number {
  return counts.reduce((total, count) => total + count, 0);
}

export function fewestTokensIn(text: string): number {
  return scan(WORD, text).count;
}

export function beginningOf(text: string, maxTokens: number): string {
  return text.slice(0, scan(TOKEN, text, Math.max(0, Math.floor(maxTokens))).end);
}

export function cut(text: string, maxTokens: number): string {
  const kept = beginningOf(text, maxTokens);
  if (kept.length === text.length) return text;
  return `${kept}… [${text.length - kept.length} more characters do not fit the context]`;
}

/** Counts up to `most` matches. `end` is where the last of them ends if more follow, or else where the text ends. */
function scan(pattern: RegExp, text: string, most = Infinity): { count: number; end: number } {
  let [count, end] = [0, 0];
  for (pattern.lastIndex = 0; pattern.test(text); end = pattern.lastIndex) {
    if (count === most) return { count, end };
    count += 1;
  }
  return { count, end: text.length };
}
