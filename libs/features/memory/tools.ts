import { Injectable } from '@nestjs/common';
import { CommandBus, QueryBus } from '@nestjs/cqrs';
import { MAX_MEMORY_LENGTH, trustOfAll } from '#libs/contracts';
import { declareTool, success, trustOfWorkIn } from '#libs/engine';
import { BuiltIns, authorIn } from '#libs/sessions';
import { ForgetMemory, StoreMemory } from './commands/memories';
import { MemoryIndex } from './ports';
import { GetMemory } from './queries';
import { QuoteResolver } from './quote-resolver';
import { foundReferenceTo, referenceToPart } from './references';

const PASSAGES_FOUND = 8;

const REMEMBER = declareTool({
  name: 'memory.remember',
  description:
    'Note a fact or preference for later conversations, on any device. Write it so that it stands alone.',
  arguments: {
    required: { text: { type: 'string', minLength: 1, maxLength: MAX_MEMORY_LENGTH } },
  },
  effect: 'write',
  requiredScopes: ['knowledge.write'],
  idempotent: true,
  lasting: true,
  personal: true,
});

export const SEARCH_TOOL = declareTool({
  name: 'memory.search',
  description:
    "Search the user's notes and documents. It is keyword search, so try the words that the text would use.",
  arguments: { required: { query: { type: 'string', minLength: 1 } } },
  effect: 'read',
  requiredScopes: ['session.read'],
  idempotent: true,
  personal: true,
});

const READ = declareTool({
  name: 'memory.read',
  description: 'Read a whole document in parts, by the id that a search gave.',
  arguments: {
    required: { id: { type: 'string' } },
    optional: {
      offset: { type: 'integer', minimum: 0, description: 'The nextOffset of the part before.' },
      line: { type: 'integer', minimum: 1 },
    },
  },
  effect: 'read',
  requiredScopes: ['session.read'],
  idempotent: true,
  personal: true,
});

const FORGET = declareTool({
  name: 'memory.forget',
  description: 'Erase a note or a whole document for good, by the id that a search gave.',
  arguments: { required: { id: { type: 'string' } } },
  effect: 'write',
  requiredScopes: ['knowledge.write'],
  lasting: true,
  personal: true,
});

@Injectable()
export class MemoryTools {
  constructor(
    builtIns: BuiltIns,
    commands: CommandBus,
    queries: QueryBus,
    index: MemoryIndex,
    quotes: QuoteResolver,
  ) {
    builtIns.add(REMEMBER, async (call) => {
      const { session, callId } = call;
      const trust = trustOfWorkIn(session);
      const note = { title: null, text: call.arguments.text, trust, sessionId: session.id };
      const { id } = await commands.execute(new StoreMemory(authorIn(call), note, callId));
      return { ...success({ id }), memoryIds: [id] };
    });

    // The result is stored as references, and gets the lowest trust among the passages found.
    builtIns.add(SEARCH_TOOL, async ({ session: { principalId }, arguments: { query } }) => {
      const search = { query, limit: PASSAGES_FOUND, manner: 'asked' } as const;
      const found = await index.search(principalId, search);
      const items = await quotes.refer(principalId, found, foundReferenceTo);
      return {
        ...success({ method: 'keyword', items }, trustOfAll(found.map(({ trust }) => trust))),
        memoryIds: [...new Set(items.map(({ id }) => id))],
      };
    });

    builtIns.add(READ, async ({ session, arguments: { id, ...place } }) => {
      const memory = await queries.execute(new GetMemory(session.principalId, id));
      const part = referenceToPart(memory, place);
      return { ...success({ part }, trustOfAll([memory.trust])), memoryIds: [memory.id] };
    });

    builtIns.add(FORGET, async (call) =>
      success(await commands.execute(new ForgetMemory(authorIn(call), call.arguments.id))),
    );
  }
}
