import type {
  LanguageModelV3FinishReason,
  LanguageModelV3StreamPart,
  LanguageModelV3Usage,
  SharedV3ProviderMetadata,
} from '@ai-sdk/provider';
import {
  MAX_BODY_BYTES,
  MAX_CALLS_PER_STEP,
  type ProviderFields,
  type ProviderState,
  type ReplyPart,
} from '#libs/contracts';
import { isJsonObject } from '#libs/platform/json';
import type { Api } from '#libs/settings';
import { AgentFailure, type DraftWriter } from '../turn';
import { ThinkTagFilter } from './think-tag-filter';

/** Some servers end a complete reply with these finish reasons, which the SDK does not know. */
const OTHER_STOPS = /^(eos|eos_token|end|end_turn|stop_sequence|stop|tool_call|tool_use)$/i;

type Ending = 'whole' | 'cut off' | 'refused';

interface Block {
  readonly type: ReplyPart['type'];
  text: string;
  metadata?: SharedV3ProviderMetadata;
}

export class Reply {
  text = '';
  readonly calls: { readonly toolName: string; readonly input: string }[] = [];
  usage: LanguageModelV3Usage | undefined;
  /** The number of characters received, in text, reasoning and arguments. */
  written = 0;
  private finishReason: LanguageModelV3FinishReason | undefined;
  private metadata: SharedV3ProviderMetadata = {};
  private readonly blocks: Block[] = [];
  private readonly open = new Map<string, Block>();
  private readonly thinkTags = new ThinkTagFilter();

  constructor(
    private readonly api: Api,
    readonly draft: DraftWriter | undefined,
  ) {}

  /** This is undefined unless the provider has ended the reply properly. */
  get ending(): Ending | undefined {
    const { unified = 'error', raw = '' } = this.finishReason ?? {};
    // Mistral has its own word for a full context.
    if (unified === 'length' || raw === 'model_length') return 'cut off';
    if (unified === 'content-filter') return 'refused';
    // An SDK also finishes when the connection merely closes, but then the provider has given no reason.
    return unified === 'error' || (unified === 'other' && !OTHER_STOPS.test(raw))
      ? undefined
      : 'whole';
  }

  get reason(): string | undefined {
    const { anthropic, google } = this.metadata;
    const details = anthropic?.stopDetails;
    const words = isJsonObject(details) ? details.explanation : google?.finishMessage;
    return typeof words === 'string' ? words : this.finishReason?.raw;
  }

  get isEmpty(): boolean {
    return this.text.trim() === '' && this.calls.length === 0;
  }

  /** What the provider must get back with this reply. */
  get state(): Pick<ProviderState, 'parts' | 'fields'> {
    const parts = this.blocks.flatMap(({ type, text, metadata }): ReplyPart[] => {
      const fields = metadata && { fields: fieldsOf(metadata) };
      if (type === 'call') return [{ type, id: text, ...fields }];
      if (type === 'text') return [{ type, length: text.length, ...fields }];
      // The reasoning of a chat completion is among the fields of the whole reply.
      return this.api === 'compatible' ? [] : [{ type, text, ...fields }];
    });
    const { openaiCompatible } = this.metadata;
    return { parts, ...(openaiCompatible && { fields: fieldsOf({ openaiCompatible }) }) };
  }

  take(part: LanguageModelV3StreamPart): void {
    if ('delta' in part) this.written += part.delta.length;
    switch (part.type) {
      case 'error':
        throw part.error;
      case 'text-start':
      case 'text-delta':
      case 'text-end':
        this.blockOf('text', part).text +=
          'delta' in part ? this.say(this.thinkTags.filter(part.delta)) : '';
        break;
      case 'reasoning-start':
      case 'reasoning-delta':
      case 'reasoning-end':
        this.blockOf('reasoning', part).text += 'delta' in part ? part.delta : '';
        break;
      case 'tool-call':
        this.calls.push(part);
        this.blocks.push({ type: 'call', text: part.toolCallId, metadata: part.providerMetadata });
        break;
      case 'finish':
        this.say(this.thinkTags.release());
        this.finishReason = part.finishReason;
        this.usage = part.usage;
        this.metadata = part.providerMetadata ?? {};
        break;
      default:
    }
    if (this.written > MAX_BODY_BYTES || this.calls.length > MAX_CALLS_PER_STEP) {
      const detail = `The model's reply is over ${MAX_BODY_BYTES} characters or ${MAX_CALLS_PER_STEP} calls.`;
      throw new AgentFailure('model.failed', detail);
    }
  }

  /** A signature may come with the start of its block, with any piece of it, or with its end. */
  private blockOf(
    type: Block['type'],
    part: { type: string; id: string; providerMetadata?: SharedV3ProviderMetadata },
  ): Block {
    const key = `${type} ${part.id}`;
    let block = this.open.get(key);
    if (!block) this.blocks.push((block = { type, text: '' }));
    if (part.type.endsWith('-end')) this.open.delete(key);
    else this.open.set(key, block);
    for (const [name, fields] of Object.entries(part.providerMetadata ?? {}))
      block.metadata = { ...block.metadata, [name]: { ...block.metadata?.[name], ...fields } };
    return block;
  }

  private say(text: string): string {
    this.text += text;
    if (text !== '') this.draft?.write(text);
    return text;
  }
}

/** Drops the members that are undefined. */
function fieldsOf(metadata: SharedV3ProviderMetadata): ProviderFields {
  return JSON.parse(JSON.stringify(metadata)) as ProviderFields;
}
