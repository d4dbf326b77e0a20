import type { LanguageModelV3FilePart, LanguageModelV3Message } from '@ai-sdk/provider';
import { textOf, type Attachment, type Trust } from '#libs/contracts';
import type { Entry } from '../conversation';
import { IMAGE_TOKENS, beginningOf, tokensIn } from '../tokens';
import type { Toolset } from '../tools/toolset';
import type { FileContents, Warning } from '../turn';

/** The model reads the rest of longer attachments with a tool, if it needs to. */
const MAX_ATTACHED_TOKENS = 30_000;

/** `artifact.read` skips up to this many bytes if they look like the rest of a UTF-8 character. */
const LONGEST_SKIP = 3;

export interface RenderOptions {
  readonly maxTokens: number;
  readonly toolset: Toolset;
  /** The contents of files, by their artifact's id. A file that is missing here is only named in the prompt. */
  readonly files: ReadonlyMap<string, FileContents>;
  /** The ids of the images that the model may be shown. A model that cannot see has none. */
  readonly visibleImages: ReadonlySet<string>;
  /** Chat completions take images only in a user's message. */
  readonly takesImagesInResults: boolean;
  readonly provider: string;
  /** Steps before this revision are rendered as plain text. */
  readonly replaysFrom: number;
}

/** A text that was cut, and that the model could read to its end if it were an artifact. */
export interface CutText {
  readonly sourceId: string;
  readonly name: string;
  readonly text: string;
  readonly trust: Trust;
}

export interface RenderedEntry {
  readonly messages: LanguageModelV3Message[];
  readonly cutTexts: CutText[];
  readonly warnings: Warning[];
}

export type ImagePart = LanguageModelV3FilePart & { data: Uint8Array };

interface Excerpt {
  readonly text: string;
  readonly nextOffset?: number;
}

export class TokenBudget {
  /** The most tokens that each text may have. Short texts stay whole, and the others share the rest equally. */
  readonly share: number;
  readonly attachmentShare: number;
  readonly canReadRest: boolean;
  private readonly shown: ReadonlySet<string>;

  constructor(
    entry: Entry,
    readonly options: RenderOptions,
  ) {
    const { maxTokens, visibleImages } = options;
    const images = filesOf(entry).filter(({ id }) => visibleImages.has(id));
    const most = Math.max(1, Math.floor(maxTokens / 2 / IMAGE_TOKENS));
    this.shown = new Set(images.slice(0, most).map(({ id }) => id));
    this.canReadRest = options.toolset.has('artifact.read');

    const attached = (entry.attachments ?? []).flatMap(({ id }) => {
      const contents = options.files.get(id);
      return contents?.kind === 'text' ? contents.text : [];
    });
    const attachedLimit = MAX_ATTACHED_TOKENS / attached.length;
    const texts = [
      entry.content,
      entry.memories ?? '',
      ...attached.map((text) => beginningOf(text, attachedLimit)),
      ...entry.calls.flatMap((call) => [call.arguments, call.error ?? textOf(call.output)]),
    ];
    const forTexts = Math.max(maxTokens / 2, maxTokens - this.shown.size * IMAGE_TOKENS);
    this.share = fairShare(texts.map(tokensIn), forTexts);
    this.attachmentShare = Math.min(this.share, attachedLimit);
  }

  /** Returns undefined for a file that is not an image, or that the model is not shown. */
  imageOf({ id }: Attachment): ImagePart | undefined {
    const contents = this.options.files.get(id);
    return contents?.kind === 'image' && this.shown.has(id)
      ? { type: 'file', mediaType: contents.mediaType, data: contents.data }
      : undefined;
  }
}

export function filesOf({ attachments = [], calls }: Entry): Attachment[] {
  return [...attachments, ...calls.flatMap(({ files = [] }) => files)];
}

/**
 * `source` says where the text lies in its artifact. By default, the text is a whole artifact that
 * we stored. An offset counts bytes, which are known only for UTF-8. In any other encoding a text
 * has at least as many bytes as code units, so the next part overlaps this one and nothing is
 * skipped.
 */
export function excerptOf(
  whole: string,
  maxTokens: number,
  source: { readonly offset?: number; readonly bytes?: number } = {},
): Excerpt {
  const text = beginningOf(whole, maxTokens);
  if (text.length === whole.length) return { text };
  const isUtf8 = source.bytes === undefined || source.bytes === Buffer.byteLength(whole);
  const length = isUtf8 ? Buffer.byteLength(text) : Math.max(0, text.length - LONGEST_SKIP);
  return { text, nextOffset: (source.offset ?? 0) + length };
}

function fairShare(sizes: readonly number[], total: number): number {
  let left = total;
  for (const [n, size] of sizes.toSorted((a, b) => a - b).entries()) {
    const share = Math.floor(left / (sizes.length - n));
    if (size > share) return share;
    left -= size;
  }
  return Infinity;
}
