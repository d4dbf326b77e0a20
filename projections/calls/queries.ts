import { Injectable } from '@nestjs/common';
import { Reader } from '#libs/eventing';
import type { OpenCalls } from '#libs/sessions';
import { callsTable } from './projection';

/** A device is asked about each unconfirmed call on every link, so we cap their number. */
const MAX_UNCONFIRMED = 100;

@Injectable()
export class CallQueries implements OpenCalls {
  constructor(private readonly reader: Reader) {}

  of(deviceId: string): Promise<string[]> {
    return this.reader.ids(
      [callsTable],
      'select id from throughline.calls where device_id = $1 and not has_ended order by position',
      [deviceId],
    );
  }

  unconfirmedOf(deviceId: string): Promise<string[]> {
    return this.reader.ids(
      [callsTable],
      `select id from throughline.calls
       where device_id = $1 and has_ended
       order by position desc limit $2`,
      [deviceId, MAX_UNCONFIRMED],
    );
  }
}
