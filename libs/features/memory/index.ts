export * from './handlers';
export { KeywordRecall } from './keyword-recall';
export { memories, viewOfMemory } from './memory';
export * from './memory.module';
export * from './passages';
export * from './ports';
export { QuoteResolver } from './quote-resolver';
