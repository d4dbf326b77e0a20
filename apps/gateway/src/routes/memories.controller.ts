import { Body, Controller, Delete, Get, Param, Post, Query, Req } from '@nestjs/common';
import { CommandBus, QueryBus } from '@nestjs/cqrs';
import { ApiTags } from '@nestjs/swagger';
import type { FastifyRequest } from 'fastify';
import {
  Forgotten,
  MAX_MEMORY_LENGTH,
  MemoryView,
  Quotes,
  SENDER_TRUSTS,
  SearchResult,
  listOf,
  type Trust,
} from '#libs/contracts';
import {
  ForgetMemory,
  GetMemory,
  GetQuotes,
  SearchMemories,
  StoreDocument,
  StoreMemory,
} from '#libs/features/memory';
import { authorOf, type Caller } from '#libs/identity';
import { ListMemories } from '#projections';
import { FILE_TEXT, IDS, MEMORY, PASSAGE, pageOf } from '../examples';
import { Authenticated, Needs } from '../http/access';
import { Described, Integer, OneOf, Optional, Text } from '../http/fields';
import { Responds } from '../http/openapi';
import { IdempotencyKey, Idempotent, NoFields, PageQuery } from '../http/parameters';
import { TakesFile, fileIn } from '../http/upload';

const DEFAULT_PASSAGES = 10;

const ABOUT_TRUST = 'The default is `USER`. A memory with a lower label is never recalled unasked.';

class NewMemory {
  @Described(`A note may have ${MAX_MEMORY_LENGTH} characters, and a document more.`)
  @Text()
  text!: string;

  @Optional(
    'A title makes it a document, which is searched by passage. Of HTML, only the text is kept.',
  )
  @Text({ minLength: 1, maxLength: 255 })
  title?: string;

  @Optional(ABOUT_TRUST)
  @OneOf(SENDER_TRUSTS)
  trust?: Trust;
}

class FileQuery {
  @Described("Give the file's name, with its extension.")
  @Text({ minLength: 1, maxLength: 255 })
  name!: string;

  @Optional('The default is the name of the file.')
  @Text({ minLength: 1, maxLength: 255 })
  title?: string;

  @Optional(ABOUT_TRUST)
  @OneOf(SENDER_TRUSTS)
  trust?: Trust;
}

class SearchQuery {
  @Described('A passage matches if it has any of these words.')
  @Text({ minLength: 1, maxLength: 2000 })
  query!: string;

  @Optional(`The default is ${DEFAULT_PASSAGES}.`)
  @Integer(1, 50)
  limit?: number;
}

@ApiTags('Memory')
@Controller('v1/memories')
export class MemoriesController {
  constructor(
    private readonly commands: CommandBus,
    private readonly queries: QueryBus,
  ) {}

  @Post()
  @Needs('knowledge.write')
  @Idempotent()
  @Responds(201, MemoryView, 'Add a note or a document', {
    description:
      'Every session of the principal can find it at once. A model is given the passages that match a message, unless their trust is below `USER`.',
    example: { body: { text: FILE_TEXT }, answer: MEMORY },
  })
  addMemory(
    @Authenticated() caller: Caller,
    @Body() { text, title, trust = 'USER' }: NewMemory,
    @IdempotencyKey() key?: string,
  ) {
    return this.commands.execute(
      title === undefined
        ? new StoreMemory(authorOf(caller), { title: null, text, trust, sessionId: null }, key)
        : new StoreDocument(caller, { title, text, trust }, key),
    );
  }

  @Post('files')
  @Needs('knowledge.write')
  @Idempotent()
  @TakesFile()
  @Responds(201, MemoryView, 'Add a document from a file', {
    description:
      'The body is the bytes of a text, HTML, PDF or Word file, not a form. The server keeps the text and not the file. Any other format is a 400 that names it.',
    example: {
      query: { name: 'lease.txt' },
      body: FILE_TEXT,
      answer: { ...MEMORY, kind: 'document', title: 'lease.txt' },
    },
  })
  addMemoryFile(
    @Authenticated() caller: Caller,
    @Query() { name, title = name, trust = 'USER' }: FileQuery,
    @Req() request: FastifyRequest,
    @IdempotencyKey() key?: string,
  ) {
    const file = { name, ...fileIn(request) };
    return this.commands.execute(new StoreDocument(caller, { title, file, trust }, key));
  }

  @Get()
  @Needs('session.read')
  @Responds(200, listOf(MemoryView), 'List notes and documents, the newest first', {
    description:
      'The list has what people added and what agents remembered. It has only the beginning of a document, so get that by its id for the rest.',
    example: { answer: pageOf(MEMORY) },
  })
  listMemories(@Authenticated() { credential }: Caller, @Query() { page }: PageQuery) {
    return this.queries.execute(new ListMemories(credential.principalId, page));
  }

  @Get('search')
  @Needs('session.read')
  @Responds(200, SearchResult, 'Search notes and documents by keyword', {
    description:
      'Rare words rank higher. Word forms and compounds match, and case, accents and filler words are ignored. A document is searched by passage, so it may be listed several times. The answer has no further pages.',
    example: { query: { query: 'rent' }, answer: { method: 'keyword', items: [PASSAGE] } },
  })
  searchMemories(
    @Authenticated() { credential }: Caller,
    @Query() { query, limit = DEFAULT_PASSAGES }: SearchQuery,
  ) {
    const search = { query, limit, manner: 'typed' } as const;
    return this.queries.execute(new SearchMemories(credential.principalId, search));
  }

  @Get(':id')
  @Needs('session.read')
  @Responds(200, MemoryView, 'Get a note or a whole document', {
    description: 'A memory never changes. To correct one, forget it and add another.',
    example: { answer: MEMORY },
  })
  getMemory(@Authenticated() { credential }: Caller, @Param('id') id: string) {
    return this.queries.execute(new GetMemory(credential.principalId, id));
  }

  @Get(':id/quotes')
  @Needs('knowledge.write')
  @Responds(200, Quotes, 'Learn which sessions may quote a memory, before forgetting it', {
    description:
      'Forgetting does not change what was said in a conversation. Show these sessions first, so that the person can delete them too.',
    example: { answer: { id: IDS.memories, quotedBy: [IDS.sessions] } },
  })
  getMemoryQuotes(@Authenticated() { credential }: Caller, @Param('id') id: string) {
    return this.queries.execute(new GetQuotes(credential.principalId, id));
  }

  @Delete(':id')
  @Needs('knowledge.write')
  @Responds(200, Forgotten, 'Erase a memory, and learn which sessions may still quote it', {
    description:
      'The text is erased for good, and no search or prompt has it again. Sessions that referred to it show it as forgotten.',
    example: { answer: { id: IDS.memories, quotedBy: [IDS.sessions] } },
  })
  forgetMemory(@Authenticated() caller: Caller, @Param('id') id: string, @Body() _: NoFields) {
    return this.commands.execute(new ForgetMemory(authorOf(caller), id));
  }
}
