import { Body, Controller, Get, Param, Post, Query } from '@nestjs/common';
import { CommandBus, QueryBus } from '@nestjs/cqrs';
import { ApiTags } from '@nestjs/swagger';
import { PairingCode, PairingView, Revoked, listOf, type Scope } from '#libs/contracts';
import { IssuePairingCode, RevokePairing } from '#libs/features/surfaces';
import type { Caller } from '#libs/identity';
import { GetDevice, ListPairings } from '#projections';
import { IDS, PAIRING, SCOPES, TEN_MINUTES_LATER, pageOf } from '../examples';
import { Authenticated, UsesReserve, Needs } from '../http/access';
import { Described, Flag, Optional, Scopes } from '../http/fields';
import { Responds } from '../http/openapi';
import { IdempotencyKey, Idempotent, NoFields, PageQuery } from '../http/parameters';

class NewPairing {
  @Described('To converse, a sender needs `session.write` and `run.write`.')
  @Scopes()
  scopes!: Scope[];

  @Optional('Set this for a sender who is not the principal.')
  @Flag()
  guest?: boolean;
}

@ApiTags('Surfaces')
@Controller('v1')
export class PairingsController {
  constructor(
    private readonly commands: CommandBus,
    private readonly queries: QueryBus,
  ) {}

  @Post('devices/:id/pairing-codes')
  @Needs('manager')
  @Idempotent()
  @Responds(201, PairingCode, 'Make a code that pairs a sender with a surface', {
    description:
      'The device must be a surface. The sender writes `/pair <code>` to it. The code works once, for ten minutes.',
    errors: ['device_revoked'],
    example: {
      path: { id: IDS.surface },
      body: { scopes: SCOPES },
      answer: {
        code: 'H3VN-8WCE-QZ5A',
        scopes: SCOPES,
        guest: false,
        expiresAt: TEN_MINUTES_LATER,
      },
    },
  })
  issuePairingCode(
    @Authenticated() caller: Caller,
    @Param('id') id: string,
    @Body() { scopes, guest = false }: NewPairing,
    @IdempotencyKey() key?: string,
  ) {
    return this.commands.execute(new IssuePairingCode(caller, id, { scopes, guest }, key));
  }

  @Get('devices/:id/pairings')
  @Needs('manager')
  @Responds(200, listOf(PairingView), "List a surface's pairings, oldest first", {
    description:
      'The list includes revoked pairings. A sender who pairs again gets a new pairing, which replaces the old one.',
    example: { path: { id: IDS.surface }, answer: pageOf(PAIRING) },
  })
  async listPairings(
    @Authenticated() { credential }: Caller,
    @Param('id') id: string,
    @Query() query: PageQuery,
  ) {
    const surface = await this.queries.execute(new GetDevice(credential.principalId, id));
    return this.queries.execute(new ListPairings(credential.principalId, surface.id, query.page));
  }

  @Post('pairings/:id/revoke')
  @UsesReserve()
  @Needs('manager')
  @Responds(200, Revoked, 'Revoke a pairing, and cancel its runs', {
    description:
      'From now on the sender is treated as a stranger, and gets no replies or notifications. A repeat succeeds.',
    example: { answer: { id: IDS.pairings, status: 'revoked' } },
  })
  revokePairing(@Authenticated() caller: Caller, @Param('id') id: string, @Body() _: NoFields) {
    return this.commands.execute(new RevokePairing(caller, id));
  }
}
