import { Body, Controller, Post } from '@nestjs/common';
import { QueryBus } from '@nestjs/cqrs';
import { ApiTags } from '@nestjs/swagger';
import { Judgement, MODES, type Mode } from '#libs/contracts';
import type { Caller } from '#libs/identity';
import type { JsonObject } from '#libs/platform/json';
import { ExplainCall } from '#libs/sessions';
import { CALL, JUDGEMENT } from '../examples';
import { Authenticated, ForSharedDevices, Needs } from '../http/access';
import { AnyObject, Flag, OneOf, Optional, Text } from '../http/fields';
import { Responds } from '../http/openapi';

class SupposedCall {
  @Text({ maxLength: 200 })
  tool!: string;

  @Optional()
  @AnyObject()
  arguments?: JsonObject;

  @Optional('This session supplies the agent, mode and taint that are left out.')
  @Text()
  sessionId?: string;

  @Optional()
  @Text({ maxLength: 64 })
  agent?: string;

  @Optional()
  @OneOf(MODES)
  mode?: Mode;

  @Optional('Judge the call as if its session held untrusted content.')
  @Flag()
  tainted?: boolean;
}

@ApiTags('Policy')
@ForSharedDevices('no resource')
@Controller('v1/policy')
export class PolicyController {
  constructor(private readonly queries: QueryBus) {}

  @Post('explain')
  @Needs('session.read')
  @Responds(200, Judgement, "Get each layer's verdict on a call, without making it", {
    description:
      "The call is judged with the caller's present scopes. Nothing is stored, and nobody is asked. Each layer that asks or denies gives its reason.",
    errors: ['not_found', 'log_incomplete'],
    example: { body: CALL, answer: JUDGEMENT },
  })
  explainCall(@Authenticated() caller: Caller, @Body() call: SupposedCall) {
    return this.queries.execute(new ExplainCall(caller, call));
  }
}
