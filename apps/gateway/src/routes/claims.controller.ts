import { Body, Controller, Get, Param, Post, Query, Res } from '@nestjs/common';
import { CommandBus, QueryBus } from '@nestjs/cqrs';
import { ApiTags } from '@nestjs/swagger';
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
import { ACCEPTED, CALL, CLAIM, HISTORY_ENTRY, pageOf } from '../examples';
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
  @Responds(200, ClaimOffer, "Claim the next step of a run of this key's agent", {
    description:
      'The request waits for up to `waitSeconds`, and `claim` is null if no step came up. End a claim with `step`, `fail` or `release`. If its lease lapses first, the step is offered again.',
    errors: ['log_incomplete'],
    example: { body: { waitSeconds: 20 }, answer: { claim: CLAIM } },
  })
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
  @Responds(200, listOf(HistoryEntry), "List the session's messages and steps, oldest first", {
    description:
      "Your agent need keep nothing between steps, since this has the whole conversation with each call's result. It can be read only while the claim holds.",
    errors: ['stale_claim'],
    example: { answer: pageOf(HISTORY_ENTRY) },
  })
  readHistory(@Authenticated() caller: Caller, @Param('id') id: string, @Query() query: PageQuery) {
    return this.queries.execute(new ReadHistory(caller, id, query.page));
  }

  @Post(':id/renew')
  @Needs('worker')
  @Responds(200, RunAccepted, "Renew a claim's lease", {
    description:
      'The lease starts anew. With `waitSeconds` the answer is held back, for at most a third of the lease, and is a 409 as soon as the run is cancelled. Call this in a loop while you work.',
    errors: ['stale_claim'],
    example: { body: { waitSeconds: 0 }, answer: ACCEPTED },
  })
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
  @Responds(202, RunAccepted, "Show the next piece of the step's text", {
    description:
      'Whoever follows the session gets the piece as `message.delta`. Drafts are not stored and may be lost, so send the whole text with the step too.',
    errors: ['stale_claim'],
    example: { body: { offset: 0, text: 'I will ' }, answer: ACCEPTED },
  })
  sendDraft(
    @Authenticated() caller: Caller,
    @Param('id') id: string,
    @Body() { offset, text }: NewDraft,
  ) {
    return this.commands.execute(new SendDraft(caller, id, offset, text));
  }

  @Post(':id/step')
  @Needs('worker')
  @Responds(200, RunAccepted, 'Propose calls, ask, or finish', {
    description:
      'This ends the claim. The core judges and makes the calls, and then offers the next step with their results. Repeating a step that was stored is a 409.',
    errors: ['stale_claim'],
    example: { body: { text: 'I will save that.', calls: [CALL] }, answer: ACCEPTED },
  })
  submitStep(@Authenticated() caller: Caller, @Param('id') id: string, @Body() body: NewStep) {
    return this.commands.execute(new SubmitStep(caller, id, body.step));
  }

  @Post(':id/fail')
  @Needs('worker')
  @Responds(200, RunAccepted, 'Fail the run', {
    description:
      'This ends the claim, and the run ends with `run.failed` and the code `agent.failed`.',
    errors: ['stale_claim'],
    example: { body: { detail: 'The model is not answering.' }, answer: ACCEPTED },
  })
  failStep(
    @Authenticated() caller: Caller,
    @Param('id') id: string,
    @Body() { detail }: StepFailure,
  ) {
    return this.commands.execute(new AbandonStep(caller, id, detail));
  }

  @Post(':id/release')
  @Needs('worker')
  @Responds(200, RunAccepted, 'Leave the step to another worker', {
    description:
      'The step is offered again at once, without a wait for the lease. Do this when your program stops.',
    errors: ['stale_claim'],
    example: { answer: ACCEPTED },
  })
  releaseClaim(@Authenticated() caller: Caller, @Param('id') id: string, @Body() _: NoFields) {
    return this.commands.execute(new AbandonStep(caller, id));
  }
}
