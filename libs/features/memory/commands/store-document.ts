import { Command, CommandBus, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import { MAX_DOCUMENT_BYTES, readProse, withoutMarkup, type Prose } from '#libs/adapters/documents';
import {
  Invalid,
  MAX_BODY_BYTES,
  TooLarge,
  sizeOf,
  type MemoryView,
  type Trust,
} from '#libs/contracts';
import { Grants, authorOf, type Caller } from '#libs/identity';
import { KeyedMutex } from '#libs/platform/concurrency';
import { jsonBytes } from '#libs/platform/json';
import { StoreMemory } from './memories';

interface File {
  readonly name: string;
  readonly bytes?: number;
  readonly content: AsyncIterable<Uint8Array>;
}

type Document = { readonly title: string; readonly trust: Trust } & (
  { readonly text: string } | { readonly file: File }
);

/** Stores a document's text. The file itself is not kept. */
export class StoreDocument extends Command<MemoryView> {
  constructor(
    readonly caller: Caller,
    readonly document: Document,
    readonly idempotencyKey: string | undefined,
  ) {
    super();
  }
}

@CommandHandler(StoreDocument)
export class StoreDocumentHandler implements ICommandHandler<StoreDocument> {
  /** A file is held in memory while it is read, so each principal reads one file at a time. */
  private readonly mutex = new KeyedMutex();

  constructor(
    private readonly commands: CommandBus,
    private readonly grants: Grants,
  ) {}

  async execute({ caller, document, idempotencyKey }: StoreDocument): Promise<MemoryView> {
    const { title, trust } = document;
    const prose = await ('text' in document
      ? withoutMarkup(document.text, title)
      : this.read(caller, document.file));
    if (prose.kind === 'unreadable') throw new Invalid(prose.reason);
    const { text, extractedFrom } = prose;
    if (text.trim() === '') throw new Invalid('The document is blank: it holds no text.');
    if (jsonBytes(text) > MAX_BODY_BYTES)
      throw new TooLarge(`The document's text is over ${sizeOf(MAX_BODY_BYTES)}. Add it in parts.`);
    const content = {
      title,
      text,
      trust,
      sessionId: null,
      ...(extractedFrom && { extractedFrom }),
    };
    return this.commands.execute(new StoreMemory(authorOf(caller), content, idempotencyKey));
  }

  private async read({ credential }: Caller, file: File): Promise<Prose> {
    assertFits(file.bytes ?? 0);
    const prose = await this.mutex.run(credential.principalId, async () =>
      readProse(await bytesOf(file), file.name),
    );
    await this.grants.assertStillHolds(credential, 'knowledge.write');
    return prose;
  }
}

async function bytesOf({ content }: File): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of content) {
    assertFits((bytes += chunk.length));
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

function assertFits(bytes: number): void {
  if (bytes > MAX_DOCUMENT_BYTES)
    throw new TooLarge(`The file is over the limit of ${MAX_DOCUMENT_BYTES} bytes.`);
}
