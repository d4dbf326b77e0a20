import type { RichBlock, RichMessage, RichText } from 'grammy/types';
import { joined, type Contents } from '../inbound';
import { filesIn, type Download } from './files';

/** A rich message is an article of nested blocks, in place of a text. */
export function readRichMessage({ blocks }: RichMessage, download: Download): Contents {
  return joined(blocks.map((block) => readBlock(block, download)));
}

/** Blocks of all kinds use the same few fields, so this goes by those. */
function readBlock(block: RichBlock, download: Download): Contents {
  const line = (text: string): Contents => ({ text });
  const parts: Contents[] = [];
  if ('summary' in block) parts.push(line(wordsOf(block.summary)));
  if ('text' in block) parts.push(line(wordsOf(block.text)));
  if ('expression' in block) parts.push(line(block.expression));
  if ('blocks' in block) parts.push(readRichMessage(block, download));
  if ('items' in block)
    for (const item of block.items) {
      const contents = readRichMessage(item, download);
      const box = item.has_checkbox ? `[${item.is_checked ? 'x' : ' '}] ` : '';
      parts.push({ ...contents, text: `${item.label} ${box}${contents.text}` });
    }
  if ('cells' in block)
    parts.push(...block.cells.map((row) => line(row.map((it) => wordsOf(it.text)).join(' | '))));
  if ('buttons' in block)
    parts.push(...block.buttons.map((button) => line(wordsOf({ type: 'button', button }))));
  if ('location' in block)
    parts.push(line(`[Map: ${block.location.latitude}, ${block.location.longitude}]`));
  if ('caption' in block && block.caption) {
    const { caption } = block;
    const isCredited =
      typeof caption === 'object' && !Array.isArray(caption) && !('type' in caption);
    parts.push(
      line(wordsOf(isCredited ? [caption.text, ' ', caption.credit ?? ''] : caption).trim()),
    );
  }
  if ('credit' in block) parts.push(line(wordsOf(block.credit)));
  return joined([...parts, { text: '', files: filesIn(block as object, download) }]);
}

function wordsOf(text: RichText = ''): string {
  if (typeof text === 'string') return text;
  if (Array.isArray(text)) return text.map((it) => wordsOf(it)).join('');
  if (text.type === 'custom_emoji') return text.alternative_text;
  if (text.type === 'mathematical_expression') return text.expression;
  if (text.type === 'anchor') return '';
  const labelled = text.type === 'button' ? text.button : text;
  const words = wordsOf(labelled.text);
  if (text.type === 'strikethrough') return `~~${words}~~`;
  const target =
    'url' in labelled ? labelled.url : 'email_address' in labelled ? labelled.email_address : words;
  return target === words ? words : `${words} (${target})`;
}
