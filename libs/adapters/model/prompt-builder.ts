import type { LanguageModelV3Message } from '@ai-sdk/provider';
import type { ModelEvent } from '#libs/contracts';
import { ENTRY_SHARE, compact } from './compaction';
import { Conversation } from './conversation';
import { renderEntries } from './prompt/entries';
import { needsBriefing } from './prompt/present';
import { filesOf, type CutText, type RenderOptions, type RenderedEntry } from './prompt/rendering';
import { alternating } from './prompt/sequence';
import { summaryMessages, systemMessage } from './prompt/system';
import type { Capabilities } from './providers/capabilities';
import { providerIdOf } from './providers/sdk';
import { tokensIn, tokensInMessages } from './tokens';
import { Toolset } from './tools/toolset';
import {
  AgentFailure,
  type AgentInstructions,
  type FileContents,
  type Files,
  type StepContext,
  type Warning,
} from './turn';

const USUAL_OUTPUT_TOKENS = 4096;
const LEAST_ROOM_TOKENS = 300;

const NO_TOOLS: Warning = {
  code: 'no_tools',
  text: 'This model takes no tools. It can chat, but it cannot act on your devices, files or schedules.',
};

/** This limits what one attempt at a step may send. Each refusal tightens it. */
export interface Allowance extends Capabilities {
  readonly maxHistoryTokens: number;
  /** This is true once the provider has refused the earlier steps in its own format. */
  readonly stepsAsText: boolean;
}

/** Builds the prompt for one step. Whatever a later prompt must repeat, it stores first. */
export class PromptBuilder {
  readonly toolset: Toolset;
  history = { tokens: 0, images: 0, replaysSteps: false, replaysFrom: 0, endsInCutCall: false };
  private readonly warnings = new Map<Warning['code'], Warning>();
  private readonly system: LanguageModelV3Message;
  private readonly room: number;

  constructor(
    private readonly context: StepContext,
    agent: AgentInstructions,
    private readonly allowance: Allowance,
  ) {
    const { model, turn } = context;
    const { contextTokens } = allowance;
    this.system = systemMessage(agent);
    const tools = allowance.tools ? turn.tools : [];
    this.toolset = new Toolset(tools, contextTokens, !allowance.foreignSchemas);
    const forReply = model.outputTokens
      ? Math.min(model.outputTokens, contextTokens / 2)
      : Math.min(USUAL_OUTPUT_TOKENS, contextTokens / 5);
    const taken = forReply + tokensInMessages([this.system]) + tokensIn(this.toolset.functions);
    if (contextTokens - taken < LEAST_ROOM_TOKENS)
      throw new AgentFailure(
        'model.context_exceeded',
        `The instructions and the tools fill the ${contextTokens} tokens of ${model.name}. Shorten the instructions, or give the model a larger context.`,
      );
    this.room = Math.min(contextTokens - taken, allowance.maxHistoryTokens);
  }

  async prompt(): Promise<LanguageModelV3Message[]> {
    const { conversation, options, messages } = await this.render();
    const isCompacted =
      this.history.tokens > this.room &&
      (await compact(this.context, conversation, options, this.room));
    return [this.system, ...(isCompacted ? (await this.render()).messages : messages)];
  }

  /** Tells the person what the prompt leaves out. It is called once the provider has accepted the prompt. */
  async warn(): Promise<void> {
    for (const warning of this.warnings.values()) await this.context.turn.warn(warning);
    this.warnings.clear();
  }

  private async render(): Promise<{
    conversation: Conversation;
    options: RenderOptions;
    messages: LanguageModelV3Message[];
  }> {
    const { turn } = this.context;
    const { runId, situation } = turn;
    const conversation = await Conversation.of(await turn.transcript());
    const { entries, summary } = conversation;
    if (needsBriefing(entries, runId, situation))
      await this.record(conversation, { type: 'run.briefed', data: { runId, ...situation } });

    const options = await this.optionsFor(conversation);
    let rendered = renderEntries(entries, options);
    const ofThisRun = (): RenderedEntry[] => rendered.filter((_, n) => entries[n]?.runId === runId);
    const cutTexts = ofThisRun().flatMap((it) => it.cutTexts);
    if (await this.keep(cutTexts, conversation)) rendered = renderEntries(entries, options);
    this.noteWarnings(conversation, ofThisRun());

    const said = rendered.flatMap((it) => it.messages);
    const messages = alternating([...summaryMessages(summary), ...said]);
    const { replaysFrom, visibleImages } = options;
    this.history = {
      tokens: tokensInMessages(messages),
      images: visibleImages.size,
      replaysSteps: entries.some(
        ({ revision, calls, providerState }) =>
          revision >= replaysFrom && (calls.length > 0 || providerState),
      ),
      replaysFrom,
      endsInCutCall: entries.at(-1)?.calls.at(-1)?.code === 'model.cut_off',
    };
    return { conversation, options, messages };
  }

  private async optionsFor({ entries }: Conversation): Promise<RenderOptions> {
    const { model, turn } = this.context;
    const { maxImages, stepsAsText } = this.allowance;
    const ids = new Set(entries.flatMap(filesOf).map(({ id }) => id));
    const files = await contentsOf(ids, turn.files);
    const images = [...ids].filter((id) => files.get(id)?.kind === 'image');
    const provider = providerIdOf(model);
    const latest = entries.findLast(({ providerState }) => providerState?.provider === provider);
    return {
      maxTokens: this.room * ENTRY_SHARE,
      toolset: this.toolset,
      files,
      visibleImages: new Set(images.toReversed().slice(0, maxImages)),
      takesImagesInResults: model.api !== 'compatible',
      provider,
      replaysFrom: stepsAsText
        ? (entries.at(-1)?.revision ?? 0) + 1
        : (latest?.providerState?.replaysFrom ?? 0),
    };
  }

  /** Stores this run's oversized texts as artifacts. Returns false if it stored none. */
  private async keep(cutTexts: CutText[], conversation: Conversation): Promise<boolean> {
    const { files, runId } = this.context.turn;
    if (!files || !this.toolset.has('artifact.read')) return false;
    let hasKept = false;
    for (const { sourceId, name, text, trust } of cutTexts) {
      const artifact = await files.keep(name, text, trust);
      if (!artifact) continue;
      const data = { runId, sourceId, artifact };
      await this.record(conversation, { type: 'run.text_kept', data });
      hasKept = true;
    }
    return hasKept;
  }

  /** A warning about a message is given once in its run. The warning about tools is given once in a conversation. */
  private noteWarnings(conversation: Conversation, rendered: RenderedEntry[]): void {
    const { turn } = this.context;
    const given = conversation.warnings.filter(
      ({ runId, code }) => runId === turn.runId || code === 'no_tools',
    );
    const due = [
      ...(this.allowance.tools || turn.tools.length === 0 ? [] : [NO_TOOLS]),
      ...rendered.flatMap(({ warnings }) => warnings),
    ].filter(({ code }) => !given.some((it) => it.code === code));
    for (const code of new Set(due.map((it) => it.code))) {
      const texts = due.flatMap((it) => (it.code === code ? it.text : []));
      this.warnings.set(code, { code, text: texts.join('\n\n') });
    }
  }

  private async record(conversation: Conversation, event: ModelEvent): Promise<void> {
    await this.context.turn.record(event);
    conversation.annotate(event);
  }
}

async function contentsOf(ids: Set<string>, files?: Files): Promise<Map<string, FileContents>> {
  const reads = files ? [...ids].map(async (id) => [id, await files.read(id)] as const) : [];
  return new Map(await Promise.all(reads));
}
