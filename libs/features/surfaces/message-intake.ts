import { Injectable } from '@nestjs/common';
import { Unreadable, delayAfter, type InboundFile, type Quote } from '#libs/adapters/channels';
import { MAX_ATTACHMENTS, Refusal, safeFileName, type Trust } from '#libs/contracts';
import { isTemporary } from '#libs/eventing';
import { ArtifactTransfer } from '#libs/features/ports';
import { pause } from '#libs/platform/concurrency';
import { Log, messageOf } from '#libs/platform/logging';
import { Bindings, familyIdOf } from './bindings';
import { callerOf, type PairedMessage } from './message';
import { asPointer, textFor } from './message-text';

const DOWNLOAD_ATTEMPTS = 3;
/** Later messages wait while a download is tried again. */
const LONGEST_PAUSE_MS = 5000;

export interface Wording {
  readonly content: string;
  readonly trust: Trust;
}

export interface TakenFiles {
  readonly attachments: readonly string[];
  /** Both the agent and the sender are told these. They are stored, so they name no file. */
  readonly problems: readonly string[];
}

/** Turns a chat's message into what a session takes: a text with its trust, and artifacts. */
@Injectable()
export class MessageIntake {
  constructor(
    private readonly bindings: Bindings,
    private readonly artifacts: ArtifactTransfer,
    private readonly log: Log,
  ) {}

  async wordingOf(
    received: PairedMessage,
    sessionId: string,
    problems: readonly string[] = [],
  ): Promise<Wording> {
    const { text, quotes: shown = [], unread = [], isGuest, isForwarded } = received;
    const judged = await Promise.all(shown.map((it) => this.judged(it, received, sessionId)));
    const quotes = judged.flat();
    const content = textFor({ text, quotes, unread: [...unread, ...problems] });
    if (isGuest) return { content, trust: 'GUEST' };
    const hasOthersWords = isForwarded === true || quotes.some(({ by }) => by === 'other');
    return { content, trust: hasOthersWords ? 'EXTERNAL_UNTRUSTED' : 'USER' };
  }

  async filesOf(received: PairedMessage, sessionId: string): Promise<TakenFiles> {
    const { files = [], grant, isGuest } = received;
    if (files.length === 0) return { attachments: [], problems: [] };
    if (!grant.scopes.includes('artifact.read') || !grant.scopes.includes('artifact.write')) {
      const cure = isGuest ? '' : ' Pair again with a new code that has them.';
      const problem = `No file was taken, because this pairing needs the scopes artifact.read and artifact.write for that.${cure}`;
      return { attachments: [], problems: [problem] };
    }
    const [attachments, problems]: [string[], string[]] = [[], []];
    for (const [n, file] of files.slice(0, MAX_ATTACHMENTS).entries()) {
      try {
        attachments.push(await this.store(received, sessionId, file, n));
      } catch (error) {
        if (!(error instanceof Unreadable || error instanceof Refusal)) throw error;
        const which = files.length > 1 ? `File ${n + 1} of ${files.length}` : 'The file';
        problems.push(`${which} was not taken. ${error.message}`);
      }
    }
    if (files.length > MAX_ATTACHMENTS)
      problems.push(`Only the first ${MAX_ATTACHMENTS} of ${files.length} files were taken.`);
    return { attachments, problems };
  }

  /** What the assistant wrote in a tainted conversation, or in one that we cannot tell, may be anybody's words. */
  private async judged(quote: Quote, received: PairedMessage, sessionId: string): Promise<Quote[]> {
    if (quote.by !== 'assistant') return [quote];
    const { repliedTo: sent } = received;
    const foreign = { ...quote, by: 'other', author: 'the assistant, elsewhere' } as const;
    if (!sent) return [foreign];
    if (sent.sessionId === null) return [sent.isOwnWords ? asPointer(quote) : foreign];
    const source = await this.bindings.read(sent.sessionId);
    if (familyIdOf(source) === familyIdOf(await this.bindings.read(sessionId)))
      return sent.isOwnWords ? [asPointer(quote)] : [];
    return [sent.isOwnWords && source.session?.tainted === false ? quote : foreign];
  }

  private async store(
    received: PairedMessage,
    sessionId: string,
    file: InboundFile,
    n: number,
  ): Promise<string> {
    const { mediaType, bytes } = file;
    const name = safeFileName(file.name);
    const upload = { name, mediaType, bytes, sessionId, idempotencyKey: `${received.key} ${n}` };
    for (let attempt = 1; ; attempt += 1) {
      try {
        return await this.artifacts.store(callerOf(received), {
          ...upload,
          content: bytesOf(file),
        });
      } catch (error) {
        if (error instanceof Unreadable || error instanceof Refusal || isTemporary(error))
          throw error;
        const { kind: surface } = received.surface;
        this.log.warn("could not fetch a chat's file", { surface, error: messageOf(error) });
        if (attempt === DOWNLOAD_ATTEMPTS) throw new Unreadable('It could not be downloaded.');
        await pause(Math.min(delayAfter(error, attempt, 200), LONGEST_PAUSE_MS));
      }
    }
  }
}

/** The download begins only once the store has accepted the announced size. */
async function* bytesOf(file: InboundFile): AsyncIterable<Uint8Array> {
  yield* await file.open();
}
