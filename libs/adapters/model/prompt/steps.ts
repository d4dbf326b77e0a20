import type {
  LanguageModelV3Message,
  LanguageModelV3ToolCallPart,
  LanguageModelV3ToolResultPart,
  SharedV3ProviderOptions,
} from '@ai-sdk/provider';
import type { ProviderFields, ProviderState, ReplyPart } from '#libs/contracts';
import type { Entry } from '../conversation';
import { cut, tokensIn, tokensInState } from '../tokens';
import type { Warning } from '../turn';
import { presentOf } from './present';
import type { ImagePart, RenderOptions, RenderedEntry, TokenBudget } from './rendering';
import { resultOf } from './results';
import { ENDINGS, assistantMessage, userMessage } from './sequence';

type AssistantPart = Extract<LanguageModelV3Message, { role: 'assistant' }>['content'][number];

interface Exchange {
  readonly tool: string;
  readonly arguments: unknown;
  readonly result: object;
  readonly images: ImagePart[];
}

const IMAGES_FOLLOW = JSON.stringify({
  trust: 'EXTERNAL_UNTRUSTED',
  content: 'These images belong to the results above.',
});

const ANSWER_CUT: Warning = {
  code: 'too_long',
  text: 'Your answer is too long for the model, which was given only its beginning.',
};

/** `callIds` holds the ids that the prompt has used so far, and gains those of this step. */
export function renderStep(entry: Entry, budget: TokenBudget, callIds: Set<string>): RenderedEntry {
  const { options } = budget;
  const { calls, situation, revision } = entry;
  const mark = entry.stopped ? `\n\n${ENDINGS['run.cancelled']}` : '';
  const text = cut(entry.content, budget.share).toWellFormed() + mark;
  const results = calls.map((call) => resultOf(call, budget));
  const exchanges = calls.map(
    ({ tool, arguments: args, files = [], approvalReason }, n): Exchange => ({
      tool,
      arguments:
        tokensIn(args) > budget.share ? { cut: cut(JSON.stringify(args), budget.share) } : args,
      // The current time goes into the last result, because no separate message may interrupt a tool loop.
      result: {
        ...results[n]?.view,
        userSaidWhenApproving: approvalReason && cut(approvalReason, budget.share),
        ...(situation && n === calls.length - 1 && { present: presentOf(situation) }),
      },
      images: files.flatMap((file) => budget.imageOf(file) ?? []),
    }),
  );

  const state =
    entry.providerState?.provider === options.provider ? entry.providerState : undefined;
  const isReplayed =
    !entry.isInherited &&
    revision >= options.replaysFrom &&
    tokensInState(state) <= options.maxTokens &&
    (calls.length === 0 || options.toolset.functions.length > 0);
  const cutTexts = results.flatMap(({ cutText }) => cutText ?? []);
  const isAnswerCut = calls.some(
    ({ id, tool }) => tool === 'conversation.ask_user' && cutTexts.some((it) => it.sourceId === id),
  );
  return {
    messages: isReplayed
      ? asProviderMessages({ text, exchanges, state, revision }, options, callIds)
      : asPlainText(text, exchanges),
    cutTexts,
    warnings: isAnswerCut ? [ANSWER_CUT] : [],
  };
}

/** Renders the step as plain text, which every provider accepts, whichever model produced it. */
function asPlainText(text: string, exchanges: readonly Exchange[]): LanguageModelV3Message[] {
  const said = text.trim() === '' ? [] : [assistantMessage(text)];
  if (exchanges.length === 0) return said;
  const yourCalls = exchanges.map(({ images: _, ...exchange }) => exchange);
  const images = exchanges.flatMap((it) => it.images);
  return [...said, userMessage(JSON.stringify({ yourCalls }), ...images)];
}

function asProviderMessages(
  step: { text: string; exchanges: Exchange[]; state?: ProviderState; revision: number },
  { toolset, takesImagesInResults }: RenderOptions,
  callIds: Set<string>,
): LanguageModelV3Message[] {
  const { text, exchanges, state, revision } = step;
  const layout = state?.parts ?? [];
  const made = layout.filter((part) => part.type === 'call');
  const calls = exchanges.map((exchange, n) => {
    const { id, fields } = made[n] ?? {};
    // Mistral wants nine letters or digits, and some servers give the same ids in every step.
    const toolCallId =
      id && !callIds.has(id) ? id : `c${(revision + n).toString(36).padStart(8, '0')}`;
    callIds.add(toolCallId);
    const use: LanguageModelV3ToolCallPart = {
      type: 'tool-call',
      toolCallId,
      ...toolset.functionCallOf(exchange.tool, exchange.arguments),
      providerOptions: optionsOf(fields),
    };
    return { use, result: resultPartOf(use, exchange, takesImagesInResults) };
  });

  const uses = calls.map(({ use }) => use);
  const content = inOrder(layout, text, uses);
  if (content.length === 0) return [];
  const said = { role: 'assistant', content, providerOptions: optionsOf(state?.fields) } as const;
  if (calls.length === 0) return [said];
  const images = takesImagesInResults ? [] : exchanges.flatMap((it) => it.images);
  return [
    said,
    { role: 'tool', content: calls.map(({ result }) => result) },
    ...(images.length > 0 ? [userMessage(IMAGES_FOLLOW, ...images)] : []),
  ];
}

/** Lays the text and the calls out between the reasoning, as the provider wrote them. */
function inOrder(
  layout: readonly ReplyPart[],
  text: string,
  calls: readonly AssistantPart[],
): AssistantPart[] {
  const waiting = [...calls];
  const lastText = layout.findLast(({ type }) => type === 'text');
  let offset = 0;
  const parts = layout.flatMap((part): AssistantPart[] => {
    if (part.type === 'call') return waiting.splice(0, 1);
    const providerOptions = optionsOf(part.fields);
    if (part.type === 'reasoning') return [{ type: 'reasoning', text: part.text, providerOptions }];
    const start = offset;
    offset = part === lastText ? text.length : offset + part.length;
    return [{ type: 'text', text: text.slice(start, offset), providerOptions }];
  });
  const rest: AssistantPart = { type: 'text', text: text.slice(offset) };
  // Providers refuse a blank text.
  return [...parts, rest, ...waiting].filter((it) => it.type !== 'text' || it.text.trim() !== '');
}

function resultPartOf(
  { toolCallId, toolName }: LanguageModelV3ToolCallPart,
  { result, images }: Exchange,
  takesImages: boolean,
): LanguageModelV3ToolResultPart {
  const text = JSON.stringify(result);
  const ids = { type: 'tool-result', toolCallId, toolName } as const;
  if (!takesImages || images.length === 0) return { ...ids, output: { type: 'text', value: text } };
  const shown = images.map(({ mediaType, data }) => ({
    type: 'image-data' as const,
    mediaType,
    data: Buffer.from(data).toString('base64'),
  }));
  return { ...ids, output: { type: 'content', value: [{ type: 'text', text }, ...shown] } };
}

/** The SDK's type for JSON differs from ours only in being mutable. */
function optionsOf(fields: ProviderFields | undefined): SharedV3ProviderOptions | undefined {
  return fields as SharedV3ProviderOptions | undefined;
}
