const OPENING = '<think>';
const CLOSING = '</think>';

/** Removes the leading block in which some local models write their reasoning into the reply. */
export class ThinkTagFilter {
  private state: 'undecided' | 'thinking' | 'pausing' | 'speaking' = 'undecided';
  private held = '';

  filter(piece: string): string {
    this.held += piece;
    if (this.state === 'undecided') {
      const start = this.held.trimStart();
      if (start.startsWith(OPENING)) this.state = 'thinking';
      else if (!OPENING.startsWith(start)) this.state = 'speaking';
    }
    if (this.state === 'thinking') {
      const end = this.held.indexOf(CLOSING);
      this.held = this.held.slice(end < 0 ? -CLOSING.length : end + CLOSING.length);
      if (end >= 0) this.state = 'pausing';
    }
    if (this.state === 'pausing') {
      this.held = this.held.trimStart();
      if (this.held !== '') this.state = 'speaking';
    }
    return this.state === 'speaking' ? this.release() : '';
  }

  /** Returns the text that was held back because it might have begun such a block. */
  release(): string {
    const text = this.state === 'thinking' ? '' : this.held;
    this.held = '';
    return text;
  }
}
