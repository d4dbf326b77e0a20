// An entry's rendering never depends on anything after its run. A later prompt therefore begins
// with the same bytes as an earlier one, so a provider's cache hits and its signatures stay valid.
import type { LanguageModelV3Message } from '@ai-sdk/provider';
import type { Entry } from '../conversation';
import { renderMessage } from './messages';
import { TokenBudget, type RenderOptions, type RenderedEntry } from './rendering';
import { ENDINGS, assistantMessage, userMessage } from './sequence';
import { renderStep } from './steps';

export function renderEntries(entries: readonly Entry[], options: RenderOptions): RenderedEntry[] {
  const callIds = new Set<string>();
  return entries.map((entry) => {
    if (entry.isRefused) return { messages: placeholderFor(entry), cutTexts: [], warnings: [] };
    const budget = new TokenBudget(entry, options);
    const rendered =
      entry.role === 'user' ? renderMessage(entry, budget) : renderStep(entry, budget, callIds);
    if (entry.ending && rendered.messages.at(-1)?.role !== 'assistant')
      rendered.messages.push(assistantMessage(ENDINGS[entry.ending]));
    return rendered;
  });
}

/** The placeholder still names the calls, because they may have taken effect. */
function placeholderFor({ role, calls }: Entry): LanguageModelV3Message[] {
  if (role === 'user')
    return [userMessage('[An earlier request, which was refused, is left out.]')];
  const callsMadeForIt = calls.map(({ tool, outcome }) => ({ tool, outcome }));
  return calls.length > 0 ? [userMessage(JSON.stringify({ callsMadeForIt }))] : [];
}
