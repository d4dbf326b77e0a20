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
  @Responds(201, IssuedDevice, 'Register a device')
  registerDevice(@Authenticated() caller: Caller, @Body() body: NewDevice) {
    return this.commands.execute(new RegisterDevice(caller, body.request));
  }

  @Get()
  @UsesReserve()
  @Needs('session.read')
  @Responds(200, listOf(DeviceView), 'List devices, oldest first')
  listDevices(@Authenticated() caller: Caller, @Query() query: PageQuery) {
    return this.queries.execute(new ListDevices(caller, query.page));
  }

  @Get(':id')
  @Needs('session.read')
  @Responds(200, DeviceView, 'Get a device')
  getDevice(@Authenticated() { credential }: Caller, @Param('id') id: string) {
    return this.queries.execute(new GetDevice(credential.principalId, id));
  }

  @Get(':id/history')
  @Needs('session.read')
  @Responds(200, listOf(DeviceChange), 'List what has happened to a device, newest first')
  listDeviceHistory(
    @Authenticated() { credential }: Caller,
    @Param('id') id: string,
    @Query() query: PageQuery,
  ) {
    return this.queries.execute(new ListDeviceHistory(credential.principalId, id, query.page));
  }

  @Put(':id/scopes')
  @Needs('manager')
  @Responds(200, Granted, "Set a device's scopes")
  setDeviceScopes(
    @Authenticated() caller: Caller,
    @Param('id') id: string,
    @Body() { scopes }: NewScopes,
  ) {
    return this.commands.execute(new SetDeviceScopes(caller, id, scopes));
  }

  @Post(':id/share')
  @Needs('manager')
  @Responds(204, null, 'Mark a device as shared, for good')
  shareDevice(@Authenticated() caller: Caller, @Param('id') id: string, @Body() _: NoFields) {
    return this.commands.execute(new ShareDevice(caller, id));
  }

  @Get(':id/issued')
  @UsesReserve()
  @Needs('token')
  @Responds(200, RevocationPreview, 'List what revoking a device would take with it')
  previewDeviceRevocation(@Authenticated() caller: Caller, @Param('id') id: string) {
    return this.queries.execute(new PreviewRevocation(caller, { kind: 'device', id }));
  }

  @Post(':id/revoke')
  @UsesReserve()
  @Needs('token')
  @Responds(
    200,
    Revoked,
    'Revoke a device and all that it issued, as an owner, a manager or the device itself',
  )
  revokeDevice(
    @Authenticated() caller: Caller,
    @Param('id') id: string,
    @Body() { keep }: Revocation,
  ) {
    return this.commands.execute(new RevokeCredential(caller, { kind: 'device', id }, keep));
  }
}
