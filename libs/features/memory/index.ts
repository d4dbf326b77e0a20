import { Module } from '@nestjs/common';
import { handlersIn } from '#libs/eventing';
import { IdentityModule } from '#libs/identity';
import { SessionsModule } from '#libs/sessions';
import * as handlers from './handlers';
import { KeywordRecall } from './keyword-recall';
import { MemoryReader } from './queries';
import { QuoteResolver } from './quote-resolver';
import { SearchResultEraser } from './search-result-eraser';
import { MemoryTools } from './tools';

export * from './handlers';
export { memories, viewOfMemory } from './memory';
export * from './passages';
export * from './ports';
export { KeywordRecall, QuoteResolver };

@Module({
  imports: [IdentityModule, SessionsModule],
  providers: [
    KeywordRecall,
    MemoryReader,
    MemoryTools,
    QuoteResolver,
    SearchResultEraser,
    ...handlersIn(handlers),
  ],
  exports: [KeywordRecall, MemoryReader, QuoteResolver],
})
export class MemoryModule {}
