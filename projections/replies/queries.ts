import { Injectable } from '@nestjs/common';
import { Reader } from '#libs/eventing';
import type { OpenReplies } from '#libs/features/surfaces';
import { repliesTable } from './projection';

@Injectable()
export class ReplyQueries implements OpenReplies {
  constructor(private readonly reader: Reader) {}

  chatsOf(deviceId: string, runIds?: readonly string[]): Promise<string[]> {
    return this.reader.ids(
      [repliesTable],
      `select distinct chat_id as id from throughline.replies
        where device_id = $1 and ($2::text[] is null or run_id = any ($2))`,
      [deviceId, runIds ?? null],
    );
  }
}
