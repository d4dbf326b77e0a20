import { Table, insert, remove, type Projection } from '#libs/eventing';
import { chats } from '#libs/features/surfaces';

/** A reply has a row until it is sent in full, and a message has one until it is handled. */
interface ReplyRow {
  id: string;
  deviceId: string;
  chatId: string;
  runId: string | null;
}

export const repliesTable = new Table<ReplyRow>(
  'replies',
  { id: 'text', deviceId: 'text', chatId: 'text', runId: 'text' },
  ['(run_id)'],
);

export const repliesProjection: Projection<ReplyRow> = {
  table: repliesTable,
  version: 1,
  changeFor(envelope) {
    const event = chats.events.read(envelope);
    if (event?.type === 'chat.reply_ended') return remove<ReplyRow>(event.data.replyId);
    if (event?.type === 'chat.handled') return remove<ReplyRow>(event.data.messageKey);
    if (event?.type === 'chat.planned') {
      const { messageKey: id, to } = event.data;
      return insert<ReplyRow>({ id, deviceId: to.deviceId, chatId: to.chatId, runId: null });
    }
    if (event?.type !== 'chat.reply_queued') return undefined;
    const { replyId: id, deviceId, chatId, content } = event.data;
    const runId = content.kind === 'run' ? content.runId : null;
    return insert<ReplyRow>({ id, deviceId, chatId, runId });
  },
};
