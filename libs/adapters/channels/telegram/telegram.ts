import { Api } from 'grammy';
import type { Update } from 'grammy/types';
import { pause } from '#libs/platform/concurrency';
import type { Channel, Inbox } from '../channel';
import type { Address } from '../inbound';
import { spansOf } from '../markdown';
import { piecesOf, type OutboundFile, type Part, type Passage, type Piece } from '../outbound';
import { splitForTelegram } from './entities';
import { withoutToken } from './errors';
import { downloadsFrom, type Download } from './files';
import { TelegramSender } from './sending';
import { UpdateReader, inAlbums } from './updates';

const POLL_SECONDS = 25;
const MAX_BATCH = 100;
/** Nothing marks the last item of an album, so it counts as whole once no more has come for this long. */
const ALBUM_WAIT_MS = 700;

/** grammY declares the type of a polyfill, but accepts a real `AbortSignal`. */
type Signal = Parameters<Api['getMe']>[0];

export class Telegram implements Channel {
  private readonly polling: Api;
  private readonly sender: TelegramSender;
  private readonly download: Download;

  constructor(config: { token: string; apiRoot: string }) {
    const { token, apiRoot } = config;
    this.polling = new Api(token, { apiRoot, timeoutSeconds: POLL_SECONDS + 10 });
    this.sender = new TelegramSender(config);
    this.download = downloadsFrom(this.polling, apiRoot);
  }

  async listen(inbox: Inbox, signal: AbortSignal): Promise<void> {
    try {
      const bot = await this.polling.getMe(signal as unknown as Signal);
      const reader = new UpdateReader(bot, this.download);
      // The first poll returns at once, and shows whether anybody else polls.
      for (let offset: number | undefined, timeout = 0; !signal.aborted; timeout = POLL_SECONDS) {
        const updates = await this.pollWholeAlbums(offset, timeout, signal);
        inbox.connected();
        for (const album of inAlbums(updates)) {
          const message = reader.read(album);
          if (message) await inbox.take(message);
          if (album[0]?.callback_query) this.sender.acknowledgePress(album[0].callback_query.id);
        }
        // An offset confirms all before it. It is not kept, since ids may start again lower.
        const last = updates.at(-1);
        offset = last && last.update_id + 1;
        if (!last) await pause(100, signal);
      }
    } catch (error) {
      if (!signal.aborted) throw withoutToken(error);
    }
  }

  split(passages: readonly Passage[], files: readonly OutboundFile[]): Piece[] {
    return piecesOf(splitForTelegram(spansOf(passages)), files);
  }

  send(to: Address, part: Part): Promise<string> {
    return this.sender.send(to, part);
  }

  /** A poll with the same offset confirms nothing, and so gives the same updates and any newer ones. */
  private async pollWholeAlbums(
    offset: number | undefined,
    timeout: number,
    signal: AbortSignal,
  ): Promise<Update[]> {
    for (let known = 0; ;) {
      const updates = await this.polling.getUpdates(
        { offset, timeout, allowed_updates: ['message', 'edited_message', 'callback_query'] },
        signal as unknown as Signal,
      );
      const albums = updates.map(({ message }) => message?.media_group_id);
      const lastAlbum = albums.at(-1);
      // An album that a full batch may have cut off is left for the next one.
      if (updates.length >= MAX_BATCH)
        return lastAlbum ? updates.slice(0, albums.indexOf(lastAlbum) || undefined) : updates;
      const items = albums.filter(Boolean).length;
      if (items <= known) return updates;
      known = items;
      await pause(ALBUM_WAIT_MS, signal);
    }
  }
}
