import { Body, Controller, Get, Param, Post, Put, Query } from '@nestjs/common';
import { CommandBus, QueryBus } from '@nestjs/cqrs';
import { ApiTags } from '@nestjs/swagger';
import { Granted, Issued, Me, NamedOrigin, NotFound, ScopesView, listOf } from '#libs/contracts';
import { CreatePrincipal, SetPrincipalScopes, checkedId, type Caller } from '#libs/identity';
import { GetOrigin, ListScopes } from '#projections';
import { IDS, KEY_TOKEN, SCOPES, TOOL_SCOPES, pageOf } from '../examples';
import { Authenticated, ForSharedDevices, Needs } from '../http/access';
import { Responds } from '../http/openapi';
import { NewPrincipal, NewScopes, ScopesQuery } from './identity.dto';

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
  @Responds(200, Me, 'Say who the caller is, and what it holds', {
    description:
      'Use this to check a token, and to hide what it cannot do. `scopes` are those in effect now. The answer has either `keyId` or `deviceId`.',
    example: {
      answer: {
        principalId: IDS.principals,
        keyId: IDS.keys,
        roles: ['owner'],
        manager: true,
        scopes: SCOPES,
      },
    },
  })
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
    {
      description:
        'Pass the id from an `origin`, a `requestedBy` or a `resolvedBy`, to show a name in its place. Revoked credentials and schedules are named too.',
      example: {
        answer: { kind: 'device', id: IDS.devices, name: 'laptop', deviceKind: 'laptop' },
      },
    },
  )
  getOrigin(@Authenticated() caller: Caller, @Param('id') id: string) {
    return this.queries.execute(new GetOrigin(caller, id));
  }

  @Post('principals')
  @Needs('admin')
  @Responds(201, Issued, 'Create a principal', {
    description:
      "The answer has the principal's id, and the token of its first owner key, which is never shown again. Only a key may do this. A repeat creates another principal.",
    example: { body: { name: 'guest' }, answer: { id: IDS.principals, token: KEY_TOKEN } },
  })
  createPrincipal(@Authenticated() caller: Caller, @Body() { name, scopes }: NewPrincipal) {
    return this.commands.execute(new CreatePrincipal(caller, name, scopes));
  }

  @Put('principals/:id/scopes')
  @Needs('admin')
  @Responds(200, Granted, "Set a principal's scopes", {
    description:
      'These replace the ceiling for all of its keys and devices, from their next request or call. What each was granted stays recorded, and counts again if the ceiling is raised.',
    example: { body: { scopes: SCOPES }, answer: { id: IDS.principals, scopes: SCOPES } },
  })
  setPrincipalScopes(
    @Authenticated() caller: Caller,
    @Param('id') id: string,
    @Body() { scopes }: NewScopes,
  ) {
    return this.commands.execute(new SetPrincipalScopes(caller, id, scopes));
  }

  @Get('scopes')
  @Needs('manager', 'auditor')
  @Responds(
    200,
    listOf(ScopesView),
    'List what each key and device was granted, and what is effective',
    {
      description:
        'A scope is effective if the credential was granted it, is not revoked, and its principal holds it too.',
      errors: ['not_found'],
      example: {
        query: { scope: 'workspace.write' },
        answer: pageOf({
          id: IDS.devices,
          principalId: IDS.principals,
          kind: 'device',
          status: 'active',
          granted: TOOL_SCOPES,
          effective: TOOL_SCOPES,
        }),
      },
    },
  )
  listScopes(@Authenticated() caller: Caller, @Query() query: ScopesQuery) {
    const own = caller.credential.principalId;
    const principalId = query.principalId ?? (caller.manager ? own : null);
    if (principalId !== own && !caller.roles.includes('auditor')) throw new NotFound('principal');
    const checked = principalId === null ? null : checkedId(principalId, 'principal');
    return this.queries.execute(new ListScopes(checked, query.scope ?? null, query.page));
  }
}
