import { Body, Controller, Get, Param, Post, Put, Query } from '@nestjs/common';
import { CommandBus, QueryBus } from '@nestjs/cqrs';
import { ApiTags } from '@nestjs/swagger';
import {
  DeviceChange,
  DeviceView,
  Granted,
  IssuedDevice,
  RevocationPreview,
  Revoked,
  listOf,
} from '#libs/contracts';
import {
  ListDeviceHistory,
  PreviewRevocation,
  RegisterDevice,
  RevokeCredential,
  SetDeviceScopes,
  ShareDevice,
  type Caller,
} from '#libs/identity';
import { GetDevice, ListDevices } from '#projections';
import { AT, DEVICE, DEVICE_TOKEN, IDS, NOTHING_ISSUED, TOOL_SCOPES, pageOf } from '../examples';
import { Authenticated, ForSharedDevices, Needs, UsesReserve } from '../http/access';
import { Responds } from '../http/openapi';
import { NoFields, PageQuery } from '../http/parameters';
import { NewDevice } from './devices.dto';
import { NewScopes, Revocation } from './identity.dto';

@ApiTags('Devices')
@ForSharedDevices('device')
@Controller('v1/devices')
export class DevicesController {
  constructor(
    private readonly commands: CommandBus,
    private readonly queries: QueryBus,
  ) {}

  @Post()
  @Needs('manager')
  @Responds(201, IssuedDevice, 'Register a device', {
    description:
      "The answer has the device's token, which is never shown again. The caller must hold all that it grants. A repeat registers another device. To keep the token off your own machine, use `POST /v1/enrollments`.",
    example: {
      body: { name: 'laptop', kind: 'laptop', scopes: TOOL_SCOPES },
      answer: { id: IDS.devices, slug: 'laptop', token: DEVICE_TOKEN },
    },
  })
  registerDevice(@Authenticated() caller: Caller, @Body() body: NewDevice) {
    return this.commands.execute(new RegisterDevice(caller, body.request));
  }

  @Get()
  @UsesReserve()
  @Needs('session.read')
  @Responds(200, listOf(DeviceView), 'List devices, oldest first', {
    description:
      "The list includes revoked devices and chat surfaces. A session knows a device's tool as `device.<slug>.<name>`. A shared device sees only itself.",
    example: { answer: pageOf(DEVICE) },
  })
  listDevices(@Authenticated() caller: Caller, @Query() query: PageQuery) {
    return this.queries.execute(new ListDevices(caller, query.page));
  }

  @Get(':id')
  @Needs('session.read')
  @Responds(200, DeviceView, 'Get a device', {
    description:
      'A device is `online` while it has a link open. One that has just fallen asleep can look online for up to 30 seconds.',
    example: { answer: DEVICE },
  })
  getDevice(@Authenticated() { credential }: Caller, @Param('id') id: string) {
    return this.queries.execute(new GetDevice(credential.principalId, id));
  }

  @Get(':id/history')
  @Needs('session.read')
  @Responds(200, listOf(DeviceChange), 'List what has happened to a device, newest first', {
    description:
      "Each item stands for an event of the device's own stream, such as a link, a change of scopes or an examined trail. Its calls are in their sessions.",
    example: {
      answer: pageOf({
        revision: 1,
        type: 'device.attached',
        at: AT,
        by: { kind: 'device', id: IDS.devices },
      }),
    },
  })
  listDeviceHistory(
    @Authenticated() { credential }: Caller,
    @Param('id') id: string,
    @Query() query: PageQuery,
  ) {
    return this.queries.execute(new ListDeviceHistory(credential.principalId, id, query.page));
  }

  @Put(':id/scopes')
  @Needs('manager')
  @Responds(200, Granted, "Set a device's scopes", {
    description:
      "These replace the device's scopes. The caller must hold those that it adds, and may keep or remove any other. A removed scope counts from the next request or call. An added one never widens a run that has begun.",
    errors: ['device_revoked'],
    example: { body: { scopes: TOOL_SCOPES }, answer: { id: IDS.devices, scopes: TOOL_SCOPES } },
  })
  setDeviceScopes(
    @Authenticated() caller: Caller,
    @Param('id') id: string,
    @Body() { scopes }: NewScopes,
  ) {
    return this.commands.execute(new SetDeviceScopes(caller, id, scopes));
  }

  @Post(':id/share')
  @Needs('manager')
  @Responds(204, null, 'Mark a device as shared, for good', {
    description:
      'From now on the device sees only the conversations that are opened on it. It loses its earlier ones, its roles, and the scopes to approve calls and use tools. This cannot be undone.',
    errors: ['device_revoked'],
    example: {},
  })
  shareDevice(@Authenticated() caller: Caller, @Param('id') id: string, @Body() _: NoFields) {
    return this.commands.execute(new ShareDevice(caller, id));
  }

  @Get(':id/issued')
  @UsesReserve()
  @Needs('token')
  @Responds(200, RevocationPreview, 'List what revoking a device would take with it', {
    description:
      'Show this list before you revoke, and pass the ids to spare as `keep`. An owner, a manager or the device itself may ask.',
    errors: ['forbidden'],
    example: { answer: NOTHING_ISSUED },
  })
  previewDeviceRevocation(@Authenticated() caller: Caller, @Param('id') id: string) {
    return this.queries.execute(new PreviewRevocation(caller, { kind: 'device', id }));
  }

  @Post(':id/revoke')
  @UsesReserve()
  @Needs('token')
  @Responds(200, Revoked, 'Revoke a device, and all that it issued', {
    description:
      'An owner, a manager or the device itself may do this. Once the answer has come, the token works on no node, and no call is dispatched to the device or for it. Its link closes, and its runs are cancelled. A repeat succeeds.',
    example: { body: { keep: [] }, answer: { id: IDS.devices, status: 'revoked' } },
  })
  revokeDevice(
    @Authenticated() caller: Caller,
    @Param('id') id: string,
    @Body() { keep }: Revocation,
  ) {
    return this.commands.execute(new RevokeCredential(caller, { kind: 'device', id }, keep));
  }
}
