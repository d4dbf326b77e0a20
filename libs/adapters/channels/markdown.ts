import MarkdownIt from 'markdown-it';
import type { Passage } from './outbound';
import { textOf, type Span, type Style } from './spans';
import { layOutTable } from './tables';

type Token = MarkdownIt.Token;

// A text that exceeds one of these limits is shown as it is. The parser drops what lies too deep.
const MAX_LENGTH = 100_000;
const MAX_DEPTH = 32;

const WEB_ADDRESS = /^https?:\/\/\S+$/i;
const MARKS: Partial<Record<string, keyof Style>> = { strong: 'bold', em: 'italic', s: 'strike' };

/** We use only the parser, so HTML in a reply stays text. */
const parser = new MarkdownIt({ html: false, linkify: true, maxNesting: 2 * MAX_DEPTH });
// Otherwise a file name such as notes.md would become a link.
parser.linkify.set({ fuzzyLink: false, fuzzyEmail: false });
// An address that is shown decoded could no longer be followed.
parser.normalizeLinkText = (url) => url;

/** The passages follow each other as paragraphs. */
export function spansOf(passages: readonly Passage[]): Span[] {
  return passages
    .filter(({ text }) => text.trim() !== '')
    .flatMap(({ text: raw, isMarkdown }, n) => {
      const text = raw.toWellFormed();
      const spans = isMarkdown ? fromMarkdown(text) : [];
      return [...(n > 0 ? [{ text: '\n\n' }] : []), ...(textOf(spans).trim() ? spans : [{ text }])];
    });
}

function fromMarkdown(text: string): Span[] {
  const tokens = text.length <= MAX_LENGTH ? parser.parse(text, {}) : [];
  if (tokens.some(({ level }) => level > MAX_DEPTH)) return [];
  const layout = new BlockLayout();
  for (const token of tokens) layout.add(token);
  return layout.spans;
}

/** No channel has headings, lists and tables in common, so this lays them out as text. */
class BlockLayout {
  readonly spans: Span[] = [];
  /** Each open list has the number of its next item here, or null if it has bullets. */
  private readonly lists: (number | null)[] = [];
  private rows: string[][] | undefined;
  private quoteDepth = 0;
  private isHeading = false;
  private isAfterMarker = false;
  private breaks = 0;

  add(token: Token): void {
    const { type, content, info, hidden } = token;
    switch (type) {
      case 'paragraph_open':
      case 'heading_open':
        this.isHeading = type === 'heading_open';
        if (!this.isAfterMarker) this.separate(hidden ? 1 : 2);
        break;
      case 'inline':
        this.addInline(inlineSpansOf(token.children ?? [], { bold: this.isHeading }));
        break;
      case 'blockquote_open':
      case 'blockquote_close':
        this.quoteDepth += token.nesting;
        this.separate(2);
        break;
      case 'bullet_list_open':
      case 'ordered_list_open':
        this.separate(this.lists.length > 0 ? 1 : 2);
        this.lists.push(type === 'bullet_list_open' ? null : Number(token.attrGet('start') ?? 1));
        break;
      case 'bullet_list_close':
      case 'ordered_list_close':
        this.lists.pop();
        this.isAfterMarker = false;
        break;
      case 'list_item_open':
        this.addMarker();
        break;
      case 'fence':
      case 'code_block': {
        const language = /^[\w+#-]{1,32}(?!\S)/.exec(info.trim())?.[0];
        this.addBlock({ text: content.replace(/\n$/, ''), block: 'pre', language });
        break;
      }
      case 'hr':
        this.addBlock({ text: '———' });
        break;
      case 'tr_open':
        (this.rows ??= []).push([]);
        break;
      case 'table_close':
        this.addBlock(...layOutTable(this.rows ?? []));
        this.rows = undefined;
    }
  }

  private addInline(spans: readonly Span[]): void {
    if (this.rows) {
      this.rows.at(-1)?.push(textOf(spans));
      return;
    }
    const indent = '   '.repeat(this.lists.length);
    if (this.breaks > 0) this.write({ text: indent });
    for (const span of spans) {
      const text = this.isAfterMarker && !span.code ? withCheckbox(span.text) : span.text;
      this.write({ ...span, text: text.replaceAll('\n', `\n${indent}`) });
    }
  }

  private addMarker(): void {
    const number = this.lists.pop() ?? null;
    const indent = '   '.repeat(this.lists.length);
    this.lists.push(number === null ? null : number + 1);
    this.separate(1);
    this.write({ text: `${indent}${number === null ? '•' : `${number}.`} ` });
    this.isAfterMarker = true;
  }

  private addBlock(...spans: Span[]): void {
    this.separate(this.lists.length > 0 ? 1 : 2);
    for (const span of spans) this.write(span);
  }

  private separate(breaks: number): void {
    this.breaks = Math.max(this.breaks, breaks);
  }

  private write(span: Span): void {
    if (span.text === '') return;
    const block = span.block ?? (this.quoteDepth > 0 ? 'quote' : undefined);
    const last = this.spans.at(-1);
    const isInQuote = block === 'quote' && last?.block === 'quote';
    if (last && this.breaks > 0)
      this.spans.push({ text: '\n'.repeat(this.breaks), ...(isInQuote && { block }) });
    this.spans.push({ ...span, ...(block && { block }) });
    this.breaks = 0;
    this.isAfterMarker = false;
  }
}

function withCheckbox(text: string): string {
  return text.replace(/^\[ \] /, '☐ ').replace(/^\[x\] /i, '☑ ');
}

/** A link shows its target after its text. An image is never loaded, because its address could leak the conversation. */
function inlineSpansOf(tokens: readonly Token[], base: Style): Span[] {
  const spans: Span[] = [];
  const open: Token[] = [];
  let link = { start: 0, target: '', isBare: false };
  const add = (text: string, more?: Style): void => {
    const marks = open.flatMap(({ tag }) => MARKS[tag] ?? []).map((mark) => [mark, true] as const);
    spans.push({ text, ...(base.bold && base), ...Object.fromEntries(marks), ...more });
  };
  const addAddress = (url: string): void => {
    add(url, WEB_ADDRESS.test(url) ? { link: true } : {});
  };
  const addTarget = (url: string): void => {
    add(' (');
    addAddress(url);
    add(')');
  };
  for (const token of tokens) {
    const { type, content, nesting } = token;
    if (type === 'link_open') {
      const target = String(token.attrGet('href') ?? '');
      link = { start: spans.length, target, isBare: token.info === 'auto' };
    } else if (type === 'link_close') {
      const label = textOf(spans.slice(link.start));
      if (link.isBare || label === '' || label === link.target) {
        spans.length = link.start;
        addAddress(label || link.target);
      } else if (link.target !== '') addTarget(link.target);
    } else if (type === 'image') {
      add(content || 'Image');
      addTarget(String(token.attrGet('src') ?? ''));
    } else if (nesting === 1) open.push(token);
    else if (nesting === -1) open.pop();
    else if (type === 'softbreak' || type === 'hardbreak') add('\n');
    else add(content, type === 'code_inline' ? { code: true } : {});
  }
  return spans.filter(({ text }) => text !== '');
}
