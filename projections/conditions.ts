/**
 * Collects the conditions of a search, and the values that they bind. The statement then holds only
 * what was asked for, so that PostgreSQL can choose an index for it.
 */
export class Conditions {
  readonly values: unknown[] = [];
  private readonly all: string[] = [];

  get sql(): string {
    return this.all.map((condition) => `(${condition})`).join(' and ') || 'true';
  }

  /** Returns the parameter that stands for the value. */
  bind(value: unknown): string {
    return `$${this.values.push(value)}`;
  }

  add(condition: string): this {
    this.all.push(condition);
    return this;
  }

  /** Adds the condition only if the value is given. It gets the value's parameter. */
  given(value: unknown, conditionFor: (parameter: string) => string): this {
    return value === undefined ? this : this.add(conditionFor(this.bind(value)));
  }

  /** Requires one of the names. A name that ends in a star is a prefix. */
  named(column: string, patterns: readonly string[] | undefined): this {
    return patterns ? this.add(this.matching(column, patterns)) : this;
  }

  /** Works like `named`, and also takes the last part of a tool's name. */
  tools(patterns: readonly string[] | undefined): this {
    return this.given(
      patterns,
      (all) => `${this.matching('tool', patterns ?? [])} or tool_ending = any (${all})`,
    );
  }

  /** Names are ASCII and sort bytewise, so a prefix is a range of the index. */
  matching(column: string, patterns: readonly string[]): string {
    const alternatives = patterns.map((pattern) => {
      if (!pattern.endsWith('*')) return `${column} = ${this.bind(pattern)}`;
      const prefix = pattern.slice(0, -1);
      return `${column} between ${this.bind(prefix)} and ${this.bind(`${prefix}~`)}`;
    });
    return alternatives.join(' or ');
  }
}

/**
 * A table that is searched with `tools` needs this column and these indexes. PostgreSQL keeps no
 * statistics for the expression of a partial index, and would scan the table instead.
 */
export const TOOL_ENDING = `tool_ending text generated always as (substring(tool from '[^.]*$')) stored`;
export const TOOL_INDEXES = ['tool', 'tool_ending'].map((it) => `(${it}) where ${it} is not null`);
