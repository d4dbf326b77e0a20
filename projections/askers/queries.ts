import { Injectable } from '@nestjs/common';
import { Reader } from '#libs/eventing';
import type { AskingChats, Destination } from '#libs/features/surfaces';
import { askerIdOf, askersTable } from './projection';

@Injectable()
export class AskerQueries implements AskingChats {
  constructor(private readonly reader: Reader) {}

  async find(pairingId: string, sessionId: string): Promise<Destination | undefined> {
    const [row] = await this.reader.query<{ destination: Destination }>(
      [askersTable],
      'select destination from throughline.askers where id = $1',
      [askerIdOf(pairingId, sessionId)],
    );
    return row?.destination;
  }
}
