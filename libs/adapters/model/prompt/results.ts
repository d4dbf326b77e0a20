import { textOf, type CallView } from '#libs/contracts';
import { isJsonObject } from '#libs/platform/json';
import { cut, tokensIn } from '../tokens';
import { SEARCH_TOOLS } from '../tools/toolset';
import { excerptOf, type CutText, type TokenBudget } from './rendering';

const EXCERPT_TOKENS = 1000;

/** Renders a call's result for the model. `cutText` is the call's output, if that should become an artifact. */
export function resultOf(call: CallView, budget: TokenBudget): { view: object; cutText?: CutText } {
  const { options } = budget;
  const { id: sourceId, tool, outcome, code, output, error, artifact, files = [] } = call;
  const trust = call.trust ?? 'INTERNAL_TOOL';
  if (outcome !== 'succeeded')
    return { view: { outcome, trust, code, error: cut(error ?? '', budget.share) } };

  const imagesNotShown = files
    .filter((file) => options.files.get(file.id)?.kind === 'image' && !budget.imageOf(file))
    .map(({ id }) => id);
  const why =
    options.visibleImages.size === 0 ? 'You cannot see images.' : 'They do not fit at once.';
  const head = { outcome, trust, ...(imagesNotShown.length > 0 && { imagesNotShown, why }) };
  const text = textOf(output);
  if (artifact && budget.canReadRest) {
    const { text: excerpt, nextOffset } = excerptOf(text, Math.min(budget.share, EXCERPT_TOKENS));
    return { view: { ...head, excerpt, nextOffset, wholeOutputIsArtifact: artifact } };
  }
  if (tokensIn(text) <= budget.share) return { view: { ...head, output } };

  const shorterPart =
    (tool === 'artifact.read' && shorterPartOf(call, budget.share)) ||
    (tool === 'memory.read' && shorterPartOfMemory(call, budget.share));
  if (shorterPart) return { view: { ...head, output: shorterPart } };
  const view = { ...head, output: cut(text, budget.share) };
  // An artifact of what a search found would be a copy of those memories or sessions.
  return artifact || call.memoryIds || call.sessionIds || tool === SEARCH_TOOLS
    ? { view }
    : { view, cutText: { sourceId, name: 'output.txt', text, trust } };
}

/** The offset of the next part is moved back, or a model with a small context would skip the text that was cut. */
function shorterPartOf(call: CallView, maxTokens: number): object | undefined {
  const { arguments: args, output } = call;
  if (!isJsonObject(output) || typeof output.text !== 'string') return undefined;
  const offset = isJsonObject(args) && typeof args.offset === 'number' ? args.offset : 0;
  // The last part ends with the file, unless its text was extracted.
  const end = output.nextOffset ?? (output.extractedFrom ? undefined : output.bytes);
  const bytes = typeof end === 'number' ? end - offset : undefined;
  return { ...output, ...excerptOf(output.text, maxTokens, { offset, bytes }) };
}

/** A memory's offsets count UTF-16 units, where an artifact's count bytes. */
function shorterPartOfMemory({ output }: CallView, maxTokens: number): object | undefined {
  if (!isJsonObject(output) || typeof output.text !== 'string') return undefined;
  const { text } = excerptOf(output.text, maxTokens);
  if (text === output.text) return output;
  return { ...output, text, nextOffset: Number(output.offset) + text.length };
}
