import type { MessageEntity } from 'grammy/types';
import { blocksOf, cutAt, splitSpans, textOf, type Span } from '../spans';

const MAX_LENGTH = 4096;
/** Telegram ignores any further entities of a message. */
const MAX_ENTITIES = 100;
/** A text is not cut smaller than this to save entities, or it could become a flood of messages. */
const MIN_CUT_LENGTH = 1024;

/** Telegram makes a mention of any @name and a button of any /command, except in code. */
const LIVE = /https?:\/\/[^\s@]{0,2000}@[^\s)]*|(?<![\w/:])\/\w+|(?<!\w)@\w+/g;

const TYPES = [
  ['bold', 'bold'],
  ['italic', 'italic'],
  ['strike', 'strikethrough'],
] as const;

export function splitForTelegram(spans: readonly Span[], limit = MAX_LENGTH): Span[][] {
  return splitSpans(spans, limit).flatMap((part) => {
    const { length } = textOf(part);
    const fits = allEntitiesOf(part).length <= MAX_ENTITIES || length <= MIN_CUT_LENGTH;
    return fits ? [part] : splitForTelegram(part, Math.ceil(length * 0.6));
  });
}

export function entitiesOf(spans: readonly Span[]): MessageEntity[] {
  const entities = allEntitiesOf(spans);
  return entities.length <= MAX_ENTITIES ? entities : asOneBlock(textOf(spans));
}

/** One entity is enough to keep a whole text inert. */
export function asOneBlock({ length }: string): MessageEntity[] {
  return [{ type: 'pre', offset: 0, length }];
}

function allEntitiesOf(spans: readonly Span[]): MessageEntity[] {
  const entities: MessageEntity[] = [];
  let offset = 0;
  for (const { block, language, spans: inner } of blocksOf(withLiveTextAsCode(spans))) {
    const whole = { offset, length: textOf(inner).length };
    if (block === 'pre') entities.push({ type: 'pre', ...whole, language });
    if (block === 'quote') entities.push({ type: 'blockquote', ...whole });
    for (const span of inner) {
      const range = { offset, length: span.text.length };
      // Code can have no other style.
      const types = span.code
        ? (['code'] as const)
        : TYPES.flatMap(([mark, type]) => (span[mark] ? type : []));
      if (block !== 'pre') entities.push(...types.map((type) => ({ type, ...range })));
      offset += range.length;
    }
  }
  return entities;
}

/** A mention may lie across spans, so we look for them in the whole text. */
function withLiveTextAsCode(spans: readonly Span[]): Span[] {
  const offsets = [...textOf(spans).matchAll(LIVE)].flatMap(({ index, 0: { length } }) => [
    index,
    index + length,
  ]);
  const cut = cutAt(spans, offsets).flatMap((list, n) =>
    n % 2 === 0 ? list : list.map((span) => ({ ...span, code: true })),
  );
  const merged: Span[] = [];
  for (const span of cut) {
    const last = merged.at(-1);
    if (last?.code && span.code && last.block === span.block)
      merged.splice(-1, 1, { ...last, text: last.text + span.text });
    else merged.push(span);
  }
  return merged;
}
