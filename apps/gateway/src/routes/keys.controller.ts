import { Body, Controller, Get, Ip, Param, Post, Query, Req } from '@nestjs/common';
import { CommandBus, QueryBus } from '@nestjs/cqrs';
import { ApiTags } from '@nestjs/swagger';
import type { FastifyRequest } from 'fastify';
import { Issued, KeyView, RevocationPreview, Revoked, listOf } from '#libs/contracts';
import {
  IssueKey,
  PreviewRevocation,
  RecoverAccess,
  RevokeCredential,
  type Caller,
} from '#libs/identity';
import { ListKeys } from '#projections';
import { AT, DIGEST, IDS, KEY_TOKEN, pageOf } from '../examples';
import { Authenticated, Needs, Public, UsesReserve } from '../http/access';
import { Responds } from '../http/openapi';
import { PageQuery } from '../http/parameters';
import { NewKey, Recovery, Revocation } from './identity.dto';

@ApiTags('Identity')
@Controller('v1')
export class KeysController {
  constructor(
    private readonly commands: CommandBus,
    private readonly queries: QueryBus,
  ) {}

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
}
