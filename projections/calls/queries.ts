import { Injectable } from '@nestjs/common';
import { Reader } from '#libs/eventing';
import { OpenCalls } from '#libs/tools';
import { callsTable } from './projection';

@Injectable()
export class ListedOpenCalls extends OpenCalls {
  constructor(private readonly reader: Reader) {
    super();
  }

  async of(deviceId: string): Promise<string[]> {
    const rows = await this.reader.query<{ id: string }>(
      [callsTable],
      'select id from throughline.calls where device_id = $1 order by position',
      [deviceId],
    );
    return rows.map(({ id }) => id);
  }
}
