import { Body, Controller, Get, Param, Post, Query } from '@nestjs/common';
import { CommandBus, QueryBus } from '@nestjs/cqrs';
import { ApiTags } from '@nestjs/swagger';
import { PairingCode, PairingView, Revoked, listOf, type Scope } from '#libs/contracts';
import { IssuePairingCode, RevokePairing } from '#libs/features/surfaces';
import type { Caller } from '#libs/identity';
import { GetDevice, ListPairings } from '#projections';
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
  @Responds(201, PairingCode, 'Make a one-time code that a sender writes to a surface, after /pair')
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
  @Responds(200, listOf(PairingView), "List a surface's pairings, oldest first")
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
  @Responds(200, Revoked, 'Revoke a pairing, and cancel its runs')
  revokePairing(@Authenticated() caller: Caller, @Param('id') id: string, @Body() _: NoFields) {
    return this.commands.execute(new RevokePairing(caller, id));
  }
}
