import { Body, Controller, Delete, Get, Param, Post, Put } from '@nestjs/common';
import { CommandBus, QueryBus } from '@nestjs/cqrs';
import { ApiTags } from '@nestjs/swagger';
import {
  DelegationTerms,
  DelegationView,
  ErasedTrails,
  RunAccepted,
  TrailReceipt,
} from '#libs/contracts';
import {
  EraseTrail,
  GetDelegationTerms,
  GetErasedTrails,
  HandOverCall,
  ReceiveTrail,
  RenewDelegation,
  SetDelegation,
} from '#libs/features/delegation';
import type { Caller } from '#libs/identity';
import { ACCEPTED, CALL, DELEGATION, DIGEST, PUBLIC_KEY, TERMS } from '../examples';
import { Authenticated, ForSharedDevices, Needs } from '../http/access';
import { Responds } from '../http/openapi';
import { NoFields } from '../http/parameters';
import { DeviceKey, NewDelegationTerms, TrailPart, WaitingCall } from './delegations.dto';

@ApiTags('Offline work')
@ForSharedDevices('device')
@Controller('v1')
export class DelegationsController {
  constructor(
    private readonly commands: CommandBus,
    private readonly queries: QueryBus,
  ) {}

  @Get('devices/:id/delegation')
  @Needs('session.read')
  @Responds(200, DelegationTerms, 'Get the terms on which a device may work offline', {
    description:
      'The terms are what the owner allows. `expiresAt` tells how long the device could still work offline, even after a withdrawal.',
    example: { answer: TERMS },
  })
  getDelegationTerms(@Authenticated() { credential }: Caller, @Param('id') id: string) {
    return this.queries.execute(new GetDelegationTerms(credential.principalId, id));
  }

  @Put('devices/:id/delegation')
  @Needs('manager')
  @Responds(200, DelegationTerms, 'Let a device use its own tools offline', {
    description:
      'These terms replace any earlier ones. To allow `approvals`, or to keep them for longer or for another agent, the caller needs `approval.resolve`. The device fetches its signed delegation while it is attached. A revocation reaches an offline device only when that expires, so keep `ttlSeconds` short.',
    errors: ['device_revoked'],
    example: { body: { ttlSeconds: 86_400 }, answer: TERMS },
  })
  enableDelegation(
    @Authenticated() caller: Caller,
    @Param('id') id: string,
    @Body() body: NewDelegationTerms,
  ) {
    return this.commands.execute(new SetDelegation(caller, id, body));
  }

  @Delete('devices/:id/delegation')
  @Needs('manager')
  @Responds(200, DelegationTerms, 'Withdraw a delegation', {
    description:
      'No further delegation is issued. A device that is offline learns of this only when it is back. A repeat changes nothing.',
    example: {
      answer: { enabled: false, agent: null, ttlSeconds: null, approvals: false, expiresAt: null },
    },
  })
  withdrawDelegation(
    @Authenticated() caller: Caller,
    @Param('id') id: string,
    @Body() _: NoFields,
  ) {
    return this.commands.execute(new SetDelegation(caller, id, null));
  }

  @Post('edge/delegation')
  @Needs('token')
  @Responds(200, DelegationView, 'As an attached device, get its signed delegation', {
    description:
      'The device signs its trail with the private half of `publicKey`. A repeat gets the same delegation while that is recent and nothing in it has changed.',
    errors: ['delegation_not_enabled', 'device_not_attached'],
    example: { body: { publicKey: PUBLIC_KEY }, answer: DELEGATION },
  })
  renewDelegation(@Authenticated() caller: Caller, @Body() { publicKey }: DeviceKey) {
    return this.commands.execute(new RenewDelegation(caller, publicKey));
  }

  @Post('edge/calls')
  @Needs('token')
  @Responds(202, RunAccepted, 'As a device, make an ordinary run of a call that waited offline', {
    description:
      "The call must be of the device's own tool. It gets a session of its own, in which the core judges it again and asks for approval. A repeat with the same `callId` gets the same run.",
    errors: ['delegation_not_enabled', 'idempotency_key_reused', 'session_deleted'],
    example: { body: { callId: 'local-0-1f3a-1', ...CALL }, answer: ACCEPTED },
  })
  handOverCall(@Authenticated() caller: Caller, @Body() body: WaitingCall) {
    return this.commands.execute(new HandOverCall(caller, body));
  }

  @Post('edge/trails')
  @Needs('last word')
  @Responds(200, TrailReceipt, 'As a device, send a part of its trail', {
    description:
      'Continue from `received`, which a part without entries also tells you. A repeated part is stored once. When the core has all entries, it examines them and answers with a `report`. A device that was revoked while offline may still send its trail.',
    errors: ['delegation_not_enabled', 'trail_deleted'],
    example: {
      body: { name: DIGEST, total: 12, from: 0, entries: [] },
      answer: { received: 0, report: null },
    },
  })
  receiveTrail(@Authenticated() caller: Caller, @Body() body: TrailPart) {
    return this.commands.execute(new ReceiveTrail(caller, body));
  }

  @Get('edge/erased-trails')
  @Needs('last word')
  @Responds(200, ErasedTrails, 'As a device, learn which of its trails have been erased', {
    description:
      'The device should remove its own copy of each trail, up to the entry that is named. A revoked device may ask while it can still send a trail.',
    example: { answer: { tips: [] } },
  })
  getErasedTrails(@Authenticated() caller: Caller) {
    return this.queries.execute(new GetErasedTrails(caller));
  }

  @Delete('trails/:id')
  @Needs('manager')
  @Responds(204, null, "Erase a trail's content", {
    description:
      "The entries are erased for good, and the findings stay in the device's history. The device removes its own copy when it is next attached.",
    example: {},
  })
  eraseTrail(@Authenticated() caller: Caller, @Param('id') id: string, @Body() _: NoFields) {
    return this.commands.execute(new EraseTrail(caller, id));
  }
}
