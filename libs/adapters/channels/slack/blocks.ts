import type { KnownBlock, RichTextBlock, RichTextLink, RichTextText } from '@slack/web-api';
import type { Button } from '../outbound';
import { setOffBlocksOf, textOf, type Block, type Span } from '../spans';

const ESCAPES: Partial<Record<string, string>> = { '&': '&amp;', '<': '&lt;', '>': '&gt;' };

export function escaped(text: string): string {
  return text.replace(/[&<>]/g, (mark) => ESCAPES[mark] ?? mark);
}

/** Slack parses nothing in the text of a rich text element, so it can hold no mention. */
export function blocksFor(spans: readonly Span[], buttons: readonly Button[]): KnownBlock[] {
  const text: KnownBlock = { type: 'rich_text', elements: setOffBlocksOf(spans).map(sectionOf) };
  if (buttons.length === 0) return [text];
  const elements = buttons.map(({ label, command }) => ({
    type: 'button' as const,
    action_id: label,
    text: { type: 'plain_text' as const, text: label },
    value: command,
  }));
  return [text, { type: 'actions', elements }];
}

function sectionOf({ block, spans }: Block): RichTextBlock['elements'][number] {
  if (block === 'pre')
    return { type: 'rich_text_preformatted', elements: [{ type: 'text', text: textOf(spans) }] };
  return { type: block ? 'rich_text_quote' : 'rich_text_section', elements: spans.map(elementOf) };
}

function elementOf({ text, link, bold, italic, strike, code }: Span): RichTextText | RichTextLink {
  const isStyled = [bold, italic, strike, code].some(Boolean);
  const style = isStyled ? { bold, italic, strike, code } : undefined;
  return link ? { type: 'link', url: text, style } : { type: 'text', text, style };
}
