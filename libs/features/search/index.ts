import { Module } from '@nestjs/common';
import { SessionsModule } from '#libs/sessions';
import { ConversationFinder, SearchSessionsHandler } from './search-sessions';

export * from './ports';
export { SearchSessions } from './search-sessions';
export { searchableTextOf } from './searchable-text';
export { ConversationFinder };

@Module({
  imports: [SessionsModule],
  providers: [ConversationFinder, SearchSessionsHandler],
  exports: [ConversationFinder],
})
export class SearchModule {}
