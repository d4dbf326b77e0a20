import { Module } from '@nestjs/common';
import { SessionsModule } from '#libs/sessions';
import { MessageQuotes } from './message-quotes';
import { ConversationFinder, SearchSessionsHandler } from './search-sessions';
import { ConversationSearchTool } from './tool';

export * from './ports';
export { SearchSessions } from './search-sessions';
export { searchableTextOf } from './searchable-text';
export { ConversationFinder, MessageQuotes };

@Module({
  imports: [SessionsModule],
  providers: [ConversationFinder, ConversationSearchTool, MessageQuotes, SearchSessionsHandler],
  exports: [ConversationFinder, MessageQuotes],
})
export class SearchModule {}
