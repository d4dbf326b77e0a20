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
import { AT, DIGEST, IDS, KEY_TOKEN, SCOPES, TOOL_SCOPES, pageOf } from '../examples';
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

  @Post('keys')
  @Needs('admin')
  @Responds(201, Issued, 'Issue a key', {
    description:
      'Only a key may do this. The token is never shown again, and a repeat issues another key. Revoking the issuer revokes the new key too, unless it is kept.',
    errors: ['not_found'],
    example: {
      body: { name: 'reports', roles: ['auditor'] },
      answer: { id: IDS.keys, token: KEY_TOKEN },
    },
  })
  issueKey(@Authenticated() caller: Caller, @Body() body: NewKey) {
    return this.commands.execute(new IssueKey(caller, body));
  }

  @Get('keys')
  @Needs('admin')
  @Responds(200, listOf(KeyView), 'List the keys of all principals, oldest first', {
    description:
      'The list includes revoked keys. It has no tokens, since the server keeps only their hashes.',
    example: {
      answer: pageOf({
        id: IDS.keys,
        principalId: IDS.principals,
        name: 'owner',
        roles: ['owner'],
        agent: null,
        status: 'active',
        issuedBy: null,
        createdAt: AT,
      }),
    },
  })
  listKeys(@Query() query: PageQuery) {
    return this.queries.execute(new ListKeys(query.page));
  }

  @Get('keys/:id/issued')
  @UsesReserve()
  @Needs('admin')
  @Responds(200, RevocationPreview, 'List what revoking a key would take with it', {
    description: 'Show this list before you revoke, and pass the ids to spare as `keep`.',
    example: {
      answer: {
        items: [{ id: IDS.devices, kind: 'device', name: 'laptop', issuedBy: IDS.keys }],
        mayKeep: true,
      },
    },
  })
  previewKeyRevocation(@Authenticated() caller: Caller, @Param('id') id: string) {
    return this.queries.execute(new PreviewRevocation(caller, { kind: 'key', id }));
  }

  @Post('keys/:id/revoke')
  @UsesReserve()
  @Needs('admin')
  @Responds(200, Revoked, 'Revoke a key, and all that it issued', {
    description:
      'Once the answer has come, the token works on no node, and no call is dispatched for it. Its runs are cancelled. A repeat succeeds.',
    example: { body: { keep: [IDS.devices] }, answer: { id: IDS.keys, status: 'revoked' } },
  })
  revokeKey(
    @Authenticated() caller: Caller,
    @Param('id') id: string,
    @Body() { keep }: Revocation,
  ) {
    return this.commands.execute(new RevokeCredential(caller, { kind: 'key', id }, keep));
  }

  @Post('keys/recover')
  @Public()
  @Responds(201, Issued, 'Get a new owner key by proving that you have the deployment key', {
    description:
      'This needs no token. The new key belongs to the first principal, and has the roles `owner`, `admin` and `auditor`. A proof works once, within five minutes of its time. `throughline keys recover` does all this.',
    errors: ['unauthenticated', 'rate_limited'],
    example: {
      body: { nonce: '8d41c7e0b95a', at: AT, proof: DIGEST },
      answer: { id: IDS.keys, token: KEY_TOKEN },
    },
  })
  recoverAccess(@Body() proof: Recovery, @Ip() address: string, @Req() request: FastifyRequest) {
    return this.commands.execute(new RecoverAccess(proof, address, request.id));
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
