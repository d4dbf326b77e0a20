// Untrusted content is a JSON string inside a labelled object, so nothing in it can close the
// label and speak as the user.
import { safeFileName, taints, type Attachment } from '#libs/contracts';
import type { Entry } from '../conversation';
import { cut, tokensIn } from '../tokens';
import type { Warning } from '../turn';
import { presentOf } from './present';
import { excerptOf, type RenderedEntry, type TokenBudget } from './rendering';
import { userMessage } from './sequence';

interface Description {
  readonly view: object;
  readonly warning?: Warning;
}

export function renderMessage(entry: Entry, budget: TokenBudget): RenderedEntry {
  const { id, content, situation, memories, attachments = [] } = entry;
  const trust = entry.trust ?? 'USER';
  const files = attachments.map((attachment) => describe(attachment, budget));
  const preamble = JSON.stringify({
    present: situation && presentOf(situation),
    trueOutcomesOfEarlierCalls: entry.lateResults,
    attachments: files.length > 0 ? files.map(({ view }) => view) : undefined,
    memories:
      memories && tokensIn(memories) > budget.share
        ? cut(JSON.stringify(memories), budget.share)
        : memories,
  });

  const { text, nextOffset } = excerptOf(content, budget.share);
  const artifact = budget.canReadRest ? entry.artifact : undefined;
  const shown = artifact ? text : cut(content, budget.share);
  const isCut = nextOffset !== undefined;
  // Providers refuse a blank text.
  const isPlain = !taints(trust) && content.trim() !== '' && !(isCut && artifact);
  const labelled = { trust, content: shown, ...(isCut && artifact && { artifact, nextOffset }) };

  const message = userMessage(
    ...(preamble === '{}' ? [] : [preamble]),
    ...attachments.flatMap((attachment) => budget.imageOf(attachment) ?? []),
    isPlain ? shown.toWellFormed() : JSON.stringify(labelled),
  );
  const tooLong = artifact
    ? `Your message is too long for the model to read at once. It is saved as the file ${artifact.name}, which the model can read in parts.`
    : `Your message is too long for the model, which was given only its first ${text.length} characters.`;
  return {
    messages: [message],
    cutTexts:
      isCut && !entry.artifact ? [{ sourceId: id, name: 'message.txt', text: content, trust }] : [],
    warnings: [
      ...(isCut ? [{ code: 'too_long', text: tooLong } as const] : []),
      ...files.flatMap(({ warning }) => warning ?? []),
    ],
  };
}

function describe(attachment: Attachment, budget: TokenBudget): Description {
  const { files, visibleImages } = budget.options;
  const contents = files.get(attachment.id);
  const name = safeFileName(attachment.name);
  const withheld = (code: Warning['code'], text: string): Description => ({
    view: { ...attachment, notShown: text },
    warning: { code, text },
  });
  if (!contents) return { view: attachment };
  if (contents.kind === 'unreadable')
    return withheld('unreadable', `The model cannot read ${name}. ${contents.reason}`);

  const { trust } = contents;
  if (contents.kind === 'image') {
    if (budget.imageOf(attachment)) return { view: { ...attachment, trust } };
    if (visibleImages.size === 0)
      return withheld('no_images', `This model cannot see images, so it was not shown ${name}.`);
    const why = `The model cannot take so many images at once, so it was not shown ${name}.`;
    return withheld('too_long', why);
  }

  const { extractedFrom, warning } = contents;
  const bytes = extractedFrom ? undefined : attachment.bytes;
  const { text, nextOffset } = excerptOf(contents.text, budget.attachmentShare, { bytes });
  const view = { ...attachment, trust, extractedFrom, warning, text, nextOffset };
  if (nextOffset === undefined || budget.canReadRest) return { view };
  const tooLong = `The file ${name} is too long for the model, which was given only its first ${text.length} characters.`;
  return { view, warning: { code: 'too_long', text: tooLong } };
}
