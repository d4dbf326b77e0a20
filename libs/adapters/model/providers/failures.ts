import { APICallError } from '@ai-sdk/provider';
import { retryAfterMs } from '#libs/platform/concurrency';
import { isJsonObject } from '#libs/platform/json';
import { messageOf } from '#libs/platform/logging';
import type { Model } from '#libs/settings';
import { AgentFailure } from '../turn';
import { isLocal } from './discovery';

// Providers share no error codes for these causes, so we must match their messages.
const OVERFLOW =
  /context[ _](length|window|size|limit)|prompt is too long|maximum model length|too many tokens|input token count.*exceeds|exceeded model token limit|reduce the length of the messages|payload size exceeds|too many images|number of images/i;
const NO_TOOLS =
  /does not support (tools|function calling)|support tool use|(function|tool) calling`? is not (enabled|supported)|--jinja|--enable-auto-tool-choice/i;
const NO_IMAGES =
  /unknown variant `image_url`|content must be a string|image_url is only supported|not a multimodal|required for image input|support (image|vision|multimodal)|(image|vision) inputs? (is|are) not (supported|enabled)/i;

const NO_REASONING = /encrypted content is not supported/i;

/** OpenAI answers 429 for this and Anthropic 400, but a retry cannot succeed. */
const NO_CREDIT = /insufficient_quota|credit balance is too low/;

const MAX_REASON_LENGTH = 1000;

export class RetryableFailure extends AgentFailure {
  constructor(
    code: string,
    detail: string,
    readonly retryAfterMs?: number,
  ) {
    super(code, detail);
  }
}

export class ContextExceeded extends AgentFailure {
  constructor(
    detail: string,
    readonly contextTokens?: number,
  ) {
    super('model.context_exceeded', detail);
  }
}

/** The provider refuses the request as it is, but may accept it without the part that `of` names. */
export class RequestRejected extends AgentFailure {
  constructor(
    readonly of: 'tools' | 'images' | 'encrypted reasoning' | 'unknown',
    detail: string,
  ) {
    super('model.failed', detail);
  }
}

/** Classifies an SDK's error, and removes the API key from it, because providers quote a wrong key back. */
export function failureOf(error: unknown, model: Model): AgentFailure {
  if (error instanceof AgentFailure) return error;
  const call = APICallError.isInstance(error) ? error : undefined;
  const status = statusOf(error);
  const said = reasonOf(error);
  const reason = (model.apiKey ? said.replaceAll(model.apiKey, '[key]') : said)
    .slice(0, MAX_REASON_LENGTH)
    .trim()
    .replace(/(?<![.!?])$/, '.');
  if (call && status === undefined && call.statusCode === undefined)
    return new RetryableFailure(
      'model.failed',
      `The model's server at ${new URL(model.baseUrl).host} cannot be reached: ${reason} ${isLocal(model) ? 'Start it' : 'Check the network'}, or correct its URL.`,
    );

  const detail = `The model failed${status ? ` with ${status}` : ''}: ${reason}`;
  if (status === 413 || (status !== 429 && OVERFLOW.test(reason)))
    return new ContextExceeded(detail);
  if (NO_TOOLS.test(reason)) return new RequestRejected('tools', detail);
  if (NO_IMAGES.test(reason)) return new RequestRejected('images', detail);
  if (NO_REASONING.test(reason)) return new RequestRejected('encrypted reasoning', detail);
  if (NO_CREDIT.test(call?.responseBody ?? JSON.stringify(error)))
    return new AgentFailure('model.failed', detail);
  // Gemini answers 400 to a wrong key.
  if (status === 401 || status === 403 || /API key not valid/.test(reason))
    return new AgentFailure('model.failed', `${detail} Set ${model.keyVariable} to a valid key.`);
  if (status === 400 || status === 422) return new RequestRejected('unknown', detail);
  if (status && status < 500 && ![408, 409, 429].includes(status)) {
    const advice =
      model.provider === 'ollama'
        ? ` Run "ollama pull ${model.id}", or correct the model's id.`
        : " Check the model's id, and the provider's URL.";
    return new AgentFailure('model.failed', status === 402 ? detail : detail + advice);
  }
  const code = status === 429 ? 'model.rate_limited' : 'model.failed';
  return new RetryableFailure(code, detail, retryAfterMsOf(call));
}

/** An error within a stream has the status in its body, if anywhere. */
function statusOf(error: unknown): number | undefined {
  const status = isJsonObject(error) ? (error.statusCode ?? error.code) : undefined;
  return typeof status === 'number' && status >= 300 && status < 600 ? status : undefined;
}

/** An SDK parses only its own provider's error format, and otherwise reports only the status. */
function reasonOf(error: unknown): string {
  if (APICallError.isInstance(error) && error.responseBody?.trim())
    return messageIn(jsonOrText(error.responseBody));
  if (!(error instanceof Error)) return messageIn(error);
  return error.cause instanceof Error ? reasonOf(error.cause) : messageOf(error);
}

/** Gemini wraps an error in an array, and OpenRouter puts that of the model's maker into `metadata.raw`. */
function messageIn(body: unknown): string {
  if (typeof body === 'string') return body;
  const error: unknown = Array.isArray(body) && body.length === 1 ? body[0] : body;
  if (!isJsonObject(error)) return JSON.stringify(error);
  const raw = isJsonObject(error.metadata) ? error.metadata.raw : undefined;
  if (typeof raw === 'string') return messageIn(jsonOrText(raw));
  const inner = isJsonObject(error.error) ? error.error : (error.message ?? error.error);
  return inner ? messageIn(inner) : JSON.stringify(error.detail ?? error);
}

function jsonOrText(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

function retryAfterMsOf(error: APICallError | undefined): number | undefined {
  const { 'retry-after-ms': exact, 'retry-after': header } = error?.responseHeaders ?? {};
  // Gemini names the delay in the body.
  const inBody = /"retryDelay":\s*"([\d.]+)s"/.exec(error?.responseBody ?? '')?.[1];
  return [Number(exact), retryAfterMs(header), retryAfterMs(inBody)].find(Number.isFinite);
}
