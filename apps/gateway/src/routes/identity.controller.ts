import { Body, Controller, Get, Ip, Param, Post, Put, Query, Req } from '@nestjs/common';
import { CommandBus, QueryBus } from '@nestjs/cqrs';
import { ApiTags } from '@nestjs/swagger';
import type { FastifyRequest } from 'fastify';
import {
  Granted,
  Issued,
  KeyView,
  Me,
  NamedOrigin,
  NotFound,
  RevocationPreview,
  Revoked,
  ScopesView,
  listOf,
} from '#libs/contracts';
import {
  CreatePrincipal,
  IssueKey,
  PreviewRevocation,
  RecoverAccess,
  RevokeCredential,
  SetPrincipalScopes,
  checkedId,
  type Caller,
} from '#libs/identity';
import { GetOrigin, ListKeys, ListScopes } from '#projections';
import { Authenticated, ForSharedDevices, Needs, Public, UsesReserve } from '../http/access';
import { Responds } from '../http/openapi';
import { PageQuery } from '../http/parameters';
import { NewKey, NewPrincipal, NewScopes, Recovery, Revocation, ScopesQuery } from './identity.dto';

@ApiTags('Identity')
@Controller('v1')
export class IdentityController {
  constructor(
    private readonly commands: CommandBus,
    private readonly queries: QueryBus,
  ) {}

  @Get('me')
  @ForSharedDevices('no resource')
  @Needs('token')
  @Responds(200, Me, 'Say who the caller is, and what it holds')
  getMe(@Authenticated() { credential, roles, manager, scopes, sharedSince }: Caller) {
    const self =
      credential.kind === 'device' ? { deviceId: credential.id } : { keyId: credential.id };
    const shared = sharedSince === undefined ? undefined : (true as const);
    return { principalId: credential.principalId, ...self, roles, manager, shared, scopes };
  }

  @Get('origins/:id')
  @ForSharedDevices('no resource')
  @Needs('session.read', 'approval.read')
  @Responds(
    200,
    NamedOrigin,
    'Name the key, device or pairing that a message or an approval came from',
  )
  getOrigin(@Authenticated() caller: Caller, @Param('id') id: string) {
    return this.queries.execute(new GetOrigin(caller, id));
  }

  @Post('principals')
  @Needs('admin')
  @Responds(201, Issued, "Create a principal; answers its id, and its first owner key's token")
  createPrincipal(@Authenticated() caller: Caller, @Body() { name, scopes }: NewPrincipal) {
    return this.commands.execute(new CreatePrincipal(caller, name, scopes));
  }

  @Put('principals/:id/scopes')
  @Needs('admin')
  @Responds(200, Granted, "Set a principal's scopes, the ceiling for all its keys and devices")
  setPrincipalScopes(
    @Authenticated() caller: Caller,
    @Param('id') id: string,
    @Body() { scopes }: NewScopes,
  ) {
    return this.commands.execute(new SetPrincipalScopes(caller, id, scopes));
  }

  @Post('keys')
  @Needs('admin')
  @Responds(201, Issued, 'Issue a key, which only a key can do')
  issueKey(@Authenticated() caller: Caller, @Body() body: NewKey) {
    return this.commands.execute(new IssueKey(caller, body));
  }

  @Get('keys')
  @Needs('admin')
  @Responds(200, listOf(KeyView), 'List the keys of all principals, oldest first')
  listKeys(@Query() query: PageQuery) {
    return this.queries.execute(new ListKeys(query.page));
  }

  @Get('keys/:id/issued')
  @UsesReserve()
  @Needs('admin')
  @Responds(200, RevocationPreview, 'List what revoking a key would take with it')
  previewKeyRevocation(@Authenticated() caller: Caller, @Param('id') id: string) {
    return this.queries.execute(new PreviewRevocation(caller, { kind: 'key', id }));
  }

  @Post('keys/:id/revoke')
  @UsesReserve()
  @Needs('admin')
  @Responds(200, Revoked, 'Revoke a key, and all that it issued')
  revokeKey(
    @Authenticated() caller: Caller,
    @Param('id') id: string,
    @Body() { keep }: Revocation,
  ) {
    return this.commands.execute(new RevokeCredential(caller, { kind: 'key', id }, keep));
  }

  @Post('keys/recover')
  @Public()
  @Responds(201, Issued, 'Get a new owner key by proving that you have the deployment key')
  recoverAccess(@Body() proof: Recovery, @Ip() address: string, @Req() request: FastifyRequest) {
    return this.commands.execute(new RecoverAccess(proof, address, request.id));
  }

  @Get('scopes')
  @Needs('manager', 'auditor')
  @Responds(
    200,
    listOf(ScopesView),
    'List what each key and device was granted, and what is effective',
  )
  listScopes(@Authenticated() caller: Caller, @Query() query: ScopesQuery) {
    const own = caller.credential.principalId;
    const principalId = query.principalId ?? (caller.manager ? own : null);
    if (principalId !== own && !caller.roles.includes('auditor')) throw new NotFound('principal');
    const checked = principalId === null ? null : checkedId(principalId, 'principal');
    return this.queries.execute(new ListScopes(checked, query.scope ?? null, query.page));
  }
}
