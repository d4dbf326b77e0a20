/** A span holds a start and an end offset, in UTF-16 units. */
export type Span = readonly [number, number];

/** Returns as much of the text's beginning as fits, ending at the best break in its second half. */
export function firstPieceOf(text: string, maxLength: number): string {
  if (text.length <= maxLength) return text;
  const room = text.slice(0, maxLength);
  for (const mark of ['\n\n', '\n', '. ', '。', ' ']) {
    const at = room.lastIndexOf(mark);
    if (at >= maxLength / 2) return room.slice(0, at + mark.length);
  }
  return room.replace(/[\ud800-\udbff]$/, '');
}

export function piecesOf(text: string, maxLength: number): Span[] {
  const pieces: Span[] = [];
  for (let start = 0; start < text.length;) {
    const end = start + firstPieceOf(text.slice(start), maxLength).length;
    pieces.push([start, end]);
    start = end;
  }
  return pieces;
}
