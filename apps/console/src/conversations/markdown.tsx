import MarkdownIt, { type Token } from 'markdown-it';
import { createElement, memo, type ReactNode } from 'react';

// A reply that exceeds one of these limits is shown as plain text, so it cannot freeze the page.
const MAX_LENGTH = 100_000;
const MAX_TOKENS = 30_000;
const MAX_DEPTH = 32;

const TAGS = /^(p|h[1-6]|blockquote|ul|li|strong|em|s|thead|tbody|tr|th|td)$/;

/** We use only the parser. No HTML string is ever built, so HTML in a reply stays text. */
const parser = new MarkdownIt({ html: false, linkify: true, maxNesting: 2 * MAX_DEPTH });
// Otherwise a file name such as notes.md would become a link.
parser.linkify.set({ fuzzyLink: false });

export const Markdown = memo(function Markdown({ text }: { text: string }): ReactNode {
  const nodes = text.length <= MAX_LENGTH && nodesOf(parser.parse(text, {}));
  return nodes ? (
    createElement('div', { className: 'markdown', dir: 'auto' }, ...nodes)
  ) : (
    <p className="verbatim">{text}</p>
  );
});

function nodesOf(blocks: Token[]): ReactNode[] | undefined {
  const tokens = blocks
    .flatMap((token) => (token.type === 'inline' ? (token.children ?? []) : token))
    .filter(({ hidden }) => !hidden);
  if (tokens.length > MAX_TOKENS) return undefined;
  const open: { token: Token; siblings: ReactNode[] }[] = [];
  let nodes: ReactNode[] = [];
  for (const token of tokens) {
    const parent = token.nesting === -1 ? open.pop() : undefined;
    if (parent) {
      parent.siblings.push(branch(parent.token, nodes));
      nodes = parent.siblings;
    } else if (token.nesting === 1) {
      if (open.push({ token, siblings: nodes }) > MAX_DEPTH) return undefined;
      nodes = [];
    } else nodes.push(leaf(token));
  }
  return nodes;
}

function branch(token: Token, children: ReactNode[]): ReactNode {
  const { tag } = token;
  if (tag === 'a') return link(token.attrGet('href'), children);
  if (tag === 'ol')
    return createElement(tag, { start: Number(token.attrGet('start') ?? 1) }, ...children);
  if (tag === 'table') return createElement(tag, { tabIndex: 0 }, ...children);
  return createElement(TAGS.test(tag) ? tag : 'span', null, ...children);
}

function leaf(token: Token): ReactNode {
  const { type, content } = token;
  switch (type) {
    // An image is never loaded, because its address could leak the conversation.
    case 'image':
      return link(token.attrGet('src'), [`[Image${content && `: ${content}`}]`]);
    case 'fence':
    case 'code_block':
      return <pre tabIndex={0}>{content}</pre>;
    case 'code_inline':
      return <code>{content}</code>;
    case 'softbreak':
    case 'hardbreak':
      return <br />;
    case 'hr':
      return <hr />;
    default:
      return content;
  }
}

function link(href: unknown, children: ReactNode[]): ReactNode {
  return typeof href === 'string' && /^(https?:\/\/|mailto:)/i.test(href)
    ? createElement('a', { href, title: href, target: '_blank', rel: 'noreferrer' }, ...children)
    : createElement('span', null, ...children);
}
