import { Body, Controller, Get, Param, Post, Query, Res } from '@nestjs/common';
import { CommandBus, QueryBus } from '@nestjs/cqrs';
import { ApiBody, ApiTags } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { ClaimOffer, HistoryEntry, RunAccepted, listOf } from '#libs/contracts';
import type { Caller } from '#libs/identity';
import {
  AbandonStep,
  ClaimStep,
  ReadHistory,
  RenewClaim,
  SendDraft,
  SubmitStep,
} from '#libs/sessions';
import { Authenticated, Needs } from '../http/access';
import { Responds } from '../http/openapi';
import { NoFields, PageQuery } from '../http/parameters';
import { EventStreams } from '../streaming/event-streams';
import { ClaimTerms, NewDraft, NewStep, StepFailure, Waiting } from './claims.dto';

@ApiTags('Your own agent')
@Controller('v1/claims')
export class ClaimsController {
  constructor(
    private readonly commands: CommandBus,
    private readonly queries: QueryBus,
    private readonly streams: EventStreams,
  ) {}

  @Post()
  @Needs('worker')
  @ApiBody({ type: ClaimTerms, required: false })
  @Responds(200, ClaimOffer, "Claim the next step of a run of this key's agent")
  async claimStep(
    @Authenticated() caller: Caller,
    @Body() { waitSeconds = 0, leaseSeconds = 15 }: ClaimTerms,
    @Res({ passthrough: true }) reply: FastifyReply,
  ) {
    const wanted = this.streams.whileWanted(reply);
    const command = new ClaimStep(caller, { waitSeconds, leaseSeconds }, wanted);
    return { claim: await this.commands.execute(command) };
  }

  @Get(':id/history')
  @Needs('worker')
  @Responds(200, listOf(HistoryEntry), "List the session's messages and steps, oldest first")
  readHistory(@Authenticated() caller: Caller, @Param('id') id: string, @Query() query: PageQuery) {
    return this.queries.execute(new ReadHistory(caller, id, query.page));
  }

  @Post(':id/renew')
  @Needs('worker')
  @ApiBody({ type: Waiting, required: false })
  @Responds(
    200,
    RunAccepted,
    'Renew the lease; while it waits, it is a 409 as soon as the run is cancelled',
  )
  renewClaim(
    @Authenticated() caller: Caller,
    @Param('id') id: string,
    @Body() { waitSeconds = 0 }: Waiting,
    @Res({ passthrough: true }) reply: FastifyReply,
  ) {
    return this.commands.execute(
      new RenewClaim(caller, id, waitSeconds, this.streams.whileWanted(reply)),
    );
  }

  @Post(':id/draft')
  @Needs('worker')
  @Responds(202, RunAccepted, "Show the next piece of the step's text to whoever is watching")
  sendDraft(
    @Authenticated() caller: Caller,
    @Param('id') id: string,
    @Body() { offset, text }: NewDraft,
  ) {
    return this.commands.execute(new SendDraft(caller, id, offset, text));
  }

  @Post(':id/step')
  @Needs('worker')
  @Responds(200, RunAccepted, 'Propose calls, ask, or finish; this ends the claim')
  submitStep(@Authenticated() caller: Caller, @Param('id') id: string, @Body() body: NewStep) {
    return this.commands.execute(new SubmitStep(caller, id, body.step));
  }

  @Post(':id/fail')
  @Needs('worker')
  @Responds(200, RunAccepted, 'Fail the run')
  failStep(
    @Authenticated() caller: Caller,
    @Param('id') id: string,
    @Body() { detail }: StepFailure,
  ) {
    return this.commands.execute(new AbandonStep(caller, id, detail));
  }

  @Post(':id/release')
  @Needs('worker')
  @Responds(200, RunAccepted, 'Leave the step to another worker')
  releaseClaim(@Authenticated() caller: Caller, @Param('id') id: string, @Body() _: NoFields) {
    return this.commands.execute(new AbandonStep(caller, id));
  }
}
