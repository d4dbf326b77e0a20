import { readFile } from 'node:fs/promises';
import path from 'node:path';
import type { Client, Schemas } from '#libs/client';
import { ENCODING_WARNING } from '#libs/contracts/vocabulary';
import { messageOf } from '#libs/platform/logging';
import { WHAT_STAYS, describeQuotes } from '../forgetting';
import { lines, listing, type JsonOption } from '../output';
import {
  PROGRAM,
  confirm,
  hasTerminal,
  indented,
  oneLine,
  remark,
  shortened,
  when,
} from '../terminal';
import type { Command } from './command';
import { count, type Limit } from './options';

type Extracted = Pick<Schemas['Memory'], 'extractedFrom'>;

interface AddOptions {
  readonly file?: string;
  readonly title?: string;
  readonly untrusted?: boolean;
}

export function addMemory(program: Command): void {
  const memory = program.subcommand(
    'memory',
    'list, add, search, read and forget what the assistant knows',
  );

  memory
    .subcommand('list', 'list notes and documents, newest first', { isDefault: true })
    .limited()
    .requests(async (client, { limit }: Limit) => {
      const items = await client.list('/v1/memories', { limit });
      return listing(items, `Nothing yet. "${PROGRAM} memory add" notes something.`, {
        ID: 'id',
        KIND: (item) => item.kind + extractionNote(item),
        TEXT: ({ title, text }) => shortened(title ?? text, 56),
        FROM: ({ origin }) => origin.kind,
        TRUST: 'trust',
        STORED: ({ storedAt }) => when(storedAt),
      });
    });

  memory
    .command('add [text...]')
    .description('add a note, or with --file a text, Markdown, HTML, PDF or Word document')
    .option('--file <path>', 'the file to add as a document')
    .option('--title <title>', "a title, which makes it a document (default: the file's name)")
    .option('--untrusted', "mark it as somebody else's text, which is never recalled unasked")
    .requests(async (client, words: string[], options: AddOptions) => {
      const added = await add(client, words, options);
      const text = `Added the ${added.kind} ${added.id}${extractionNote(added)}.`;
      return { json: added, text, warning: encodingWarning([added]) };
    });

  memory
    .subcommand('search <words...>', 'find passages by keyword, the best first')
    .option('--limit <n>', 'find at most this many', count)
    .requests(async (client, words: string[], { limit }: Limit) => {
      const found = await client.searchMemories(words.join(' '), limit);
      const none = 'No memory has any of these words. This is keyword search, so try others.';
      const document = found.items.find(({ kind }) => kind === 'document');
      const hint = document
        ? [`Read a whole document with: ${PROGRAM} memory show ${document.id}`]
        : [];
      const text = [...found.items.map(describePassage), ...hint].join('\n\n') || none;
      return { json: found, text, warning: encodingWarning(found.items) };
    });

  memory
    .subcommand('show <id>', 'print a note or a whole document')
    .requests(async (client, id: string, { json }: JsonOption) => {
      const found = await client.request('get', '/v1/memories/{id}', { id });
      // The note goes to standard error, so that a pipe gets the text alone.
      if (found.extractedFrom && !json)
        remark(`This text was extracted from ${found.extractedFrom}.`);
      return { json: found, text: found.text, warning: encodingWarning([found]) };
    });

  memory
    .subcommand('forget <id>', 'erase a note or a document for good')
    .option('-y, --yes', 'do not ask first; without a terminal, it never asks')
    .requests(async (client, id: string, { yes }: { yes?: boolean }) => {
      const quotes = hasTerminal() && !yes && (await describeQuotes(client, id));
      if (quotes) remark(quotes);
      if (quotes && !(await confirm('Forget it?'))) throw new Error('Nothing was erased.');
      const forgotten = await client.forgetMemory(id);
      const { quotedBy } = forgotten;
      const text = lines(`Erased ${id}.`, quotedBy.length > 0 && WHAT_STAYS, ...quotedBy);
      return { json: forgotten, text };
    });
}

async function add(
  client: Client,
  words: string[],
  { file, title, untrusted }: AddOptions,
): Promise<Schemas['Memory']> {
  if ((file === undefined) === (words.length === 0))
    throw new Error('Give either the text or --file.');
  const trust = untrusted ? 'EXTERNAL_UNTRUSTED' : undefined;
  if (file === undefined) return client.addMemory({ text: words.join(' '), title, trust });
  try {
    const name = path.basename(file);
    return await client.addMemoryFile(await readFile(file), { name, title, trust });
  } catch (cause) {
    throw new Error(`Cannot add ${file}: ${messageOf(cause)}`, { cause });
  }
}

function extractionNote({ extractedFrom }: Extracted): string {
  return extractedFrom ? `, extracted from ${extractedFrom}` : '';
}

function encodingWarning(items: readonly Extracted[]): string | undefined {
  return items.some((it) => it.extractedFrom === 'Windows-1252') ? ENCODING_WARNING : undefined;
}

function describePassage(passage: Schemas['Passage']): string {
  const { id, title, heading, line, trust, text } = passage;
  const source =
    title === null ? 'note' : [title, heading, `line ${line}`].filter(Boolean).join(', ');
  return `${id}  ${oneLine(source)}${extractionNote(passage)} (${trust})\n  ${indented(text)}`;
}
