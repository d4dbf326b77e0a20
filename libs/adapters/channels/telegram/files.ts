import type { Api } from 'grammy';
import type { PhotoSize } from 'grammy/types';
import { TRANSFER_TIMEOUT_MS } from '../channel';
import { Unreadable, type InboundFile } from '../inbound';
import { isRefusal, withoutToken } from './errors';

export type Download = (fileId: string) => ReturnType<InboundFile['open']>;

interface TelegramFile extends Pick<PhotoSize, 'file_id' | 'file_unique_id' | 'file_size'> {
  readonly file_name?: string;
  readonly mime_type?: string;
}

/** Each field that may hold a file, with the extension for a file that has no name. */
const EXTENSIONS = {
  photo: 'jpg',
  document: 'bin',
  animation: 'mp4',
  audio: 'mp3',
  video: 'mp4',
  video_note: 'mp4',
  voice: 'ogg',
  voice_note: 'ogg',
};
type Field = keyof typeof EXTENSIONS;

/** A photo comes in several sizes, and an animation once more as a document. */
export function filesIn(
  source: Partial<Record<Field, TelegramFile | PhotoSize[]>>,
  download: Download,
): InboundFile[] {
  return (Object.keys(EXTENSIONS) as Field[]).flatMap((field) => {
    const value = field === 'document' && source.animation ? undefined : source[field];
    const file: TelegramFile | undefined = Array.isArray(value)
      ? value.toSorted((a, b) => b.width - a.width)[0]
      : value;
    if (!file) return [];
    return {
      name: file.file_name ?? `${field}-${file.file_unique_id}.${EXTENSIONS[field]}`,
      mediaType: file.mime_type,
      bytes: file.file_size,
      open: () => download(file.file_id),
    };
  });
}

export function downloadsFrom(api: Api, apiRoot: string): Download {
  return async (fileId) => {
    const { file_path: path } = await api.getFile(fileId).catch((error: unknown) => {
      if (!isRefusal(error) || /temporarily/.test(error.description)) throw withoutToken(error);
      throw new Unreadable(
        /too big/i.test(error.description)
          ? 'Telegram gives a bot no file over 20 MB.'
          : 'Telegram no longer has it.',
      );
    });
    const response = await fetch(`${apiRoot}/file/bot${api.token}/${path ?? ''}`, {
      signal: AbortSignal.timeout(TRANSFER_TIMEOUT_MS),
    });
    if (response.ok && response.body) return response.body;
    await response.body?.cancel();
    throw new Error(`Telegram answered ${response.status}.`);
  };
}
