import './markdown.css';
import { Square, SquareCheck } from 'lucide-react';
import type { Token } from 'markdown-it';
import { createElement, memo, type ReactNode } from 'react';
import { Code } from './code';
import { Formula } from './formula';
import { MAX_DEPTH, parser } from './parser';

// A reply that exceeds one of these limits is shown as plain text, so it cannot freeze the page.
const MAX_LENGTH = 100_000;
const MAX_TOKENS = 30_000;

const TAGS = /^(p|h[1-6]|blockquote|ul|li|strong|em|s|thead|tbody|tr)$/;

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
  if (tag === 'th' || tag === 'td') {
    const className = /center|right/.exec(String(token.attrGet('style')))?.[0];
    return createElement(tag, { className }, ...children);
  }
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
      return <Code text={content.replace(/\n$/, '')} language={languageOf(token)} />;
    case 'formula':
    case 'formula_block':
      return <Formula tex={content} isBlock={type === 'formula_block'} />;
    case 'task_open':
      return <Square className="task" role="img" aria-label="To do" />;
    case 'task_done':
      return <SquareCheck className="task" role="img" aria-label="Done" />;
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

function languageOf({ info }: Token): string {
  return /^[\w#+-]*/.exec(info.trim())?.[0] ?? '';
}

function link(href: unknown, children: ReactNode[]): ReactNode {
  return typeof href === 'string' && /^(https?:\/\/|mailto:)/i.test(href)
    ? createElement('a', { href, title: href, target: '_blank', rel: 'noreferrer' }, ...children)
    : createElement('span', null, ...children);
}
