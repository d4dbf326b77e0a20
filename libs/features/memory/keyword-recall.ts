import { Injectable } from '@nestjs/common';
import { Unavailable, type PassageReference } from '#libs/contracts';
import type { Run, Session } from '#libs/engine';
import { Log } from '#libs/platform/logging';
import { CallChecker, type Recall } from '#libs/sessions';
import { MemoryIndex } from './ports';
import { QuoteResolver } from './quote-resolver';
import { referenceTo } from './references';
import { SEARCH_TOOL } from './tools';

const PASSAGES_RECALLED = 5;
const QUERY_LENGTH = 2000;

/** A passage that scores below this share of the best score is left out. */
const RELEVANT_SHARE = 0.4;

@Injectable()
export class KeywordRecall implements Recall {
  constructor(
    private readonly checker: CallChecker,
    private readonly index: MemoryIndex,
    private readonly quotes: QuoteResolver,
    private readonly log: Log,
  ) {}

  async for(
    session: Session,
    run: Run,
    message: string,
    knownTexts: () => Promise<ReadonlySet<string>>,
  ): Promise<PassageReference[]> {
    const query = message.slice(0, QUERY_LENGTH);
    if (!(await this.checker.allows(session, run, SEARCH_TOOL.name, { query }))) return [];
    try {
      const search = { query, limit: PASSAGES_RECALLED, manner: 'unasked' } as const;
      const found = await this.index.search(session.principalId, search);
      const relevant = found.filter(
        ({ score }) => score >= (found[0]?.score ?? 0) * RELEVANT_SHARE,
      );
      if (relevant.length === 0) return [];
      const known = await knownTexts();
      const unseen = relevant.filter(({ text }) => !known.has(text));
      return await this.quotes.refer(session.principalId, unseen, referenceTo);
    } catch (error) {
      if (!(error instanceof Unavailable)) throw error;
      this.log.error('a run goes without its memories', error, { runId: run.id });
      return [];
    }
  }
}
