import { Body, Controller, Get, Param, Post, Query, Res } from '@nestjs/common';
import { CommandBus, QueryBus } from '@nestjs/cqrs';
import { ApiTags } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import {
  ORDERS,
  RUN_STATUSES,
  RunAccepted,
  RunSummary,
  RunView,
  WaitStopped,
  listOf,
  type Order,
  type RunStatus,
} from '#libs/contracts';
import { ReadCallFile } from '#libs/features/artifacts';
import type { Caller } from '#libs/identity';
import { AnswerQuestion, CancelRun, GetRun, StopWaiting } from '#libs/sessions';
import { ListRuns } from '#projections';
import { ACCEPTED, FILE_TEXT, IDS, RUN, RUN_SUMMARY, pageOf } from '../examples';
import { Authenticated, ForSharedDevices, Needs } from '../http/access';
import { SendsFile, sendFile } from '../http/download';
import { Described, OneOf, Optional, Text } from '../http/fields';
import { Responds } from '../http/openapi';
import { NoFields, PageQuery } from '../http/parameters';

class RunsQuery extends PageQuery {
  @Optional('List only the runs of this session. A child run has a session of its own.')
  @Text()
  sessionId?: string;

  @Optional('List only the runs that have this status now.')
  @OneOf(RUN_STATUSES)
  status?: RunStatus;

  @Optional('The list begins with the `newest` run by default.')
  @OneOf(ORDERS)
  order?: Order;
}

class Answer {
  @Described("The run's `suspension` has this id, and so has `question.asked`.")
  @Text()
  questionId!: string;

  @Text()
  content!: string;
}

class Wait {
  @Optional("Name the call of the run's suspension, so that a repeat cannot end a later wait.")
  @Text()
  callId?: string;
}

@ApiTags('Runs')
@ForSharedDevices('run')
@Controller('v1/runs')
export class RunsController {
  constructor(
    private readonly commands: CommandBus,
    private readonly queries: QueryBus,
  ) {}

  @Get()
  @Needs('run.read')
  @Responds(200, listOf(RunSummary), 'List runs', {
    description:
      'The list has active and ended runs, in the order in which they began, so a run that changes never moves between pages. Get a run by its id for its calls and what exactly it waits for. A shared device gets only the runs of its own sessions.',
    example: { query: { sessionId: IDS.sessions }, answer: pageOf(RUN_SUMMARY) },
  })
  listRuns(@Authenticated() caller: Caller, @Query() query: RunsQuery) {
    return this.queries.execute(new ListRuns(caller, query, query.page));
  }

  @Get(':id')
  @Needs('run.read')
  @Responds(200, RunView, 'Get a run, with its calls', {
    description:
      "A run that waits says why in `suspension`. `COMPLETED` means that the agent has finished, and not that its calls succeeded, so read each call's `outcome`. The agent's reply is in the session's messages.",
    example: { answer: RUN },
  })
  getRun(@Authenticated() { credential }: Caller, @Param('id') id: string) {
    return this.queries.execute(new GetRun(credential.principalId, id));
  }

  @Get(':id/files/:fileId')
  @Needs('run.read')
  @SendsFile()
  @Responds(200, '*/*', "Download one of the `files` of a run's calls", {
    description:
      "A tool's images and other binary output are kept as files. This route needs only `run.read`, where the same file as an artifact needs `artifact.read`.",
    errors: ['artifact_bytes_missing'],
    example: { path: { id: IDS.runWithFile }, answer: FILE_TEXT },
  })
  async downloadCallFile(
    @Authenticated() { credential: { principalId } }: Caller,
    @Param('id') id: string,
    @Param('fileId') fileId: string,
    @Res() reply: FastifyReply,
  ) {
    const run = await this.queries.execute(new GetRun(principalId, id));
    const { artifact, read } = await this.queries.execute(
      new ReadCallFile(principalId, run, fileId),
    );
    await sendFile(reply, artifact, read);
  }

  @Post(':id/cancel')
  @Needs('run.cancel')
  @Responds(202, RunAccepted, 'Cancel a run', {
    description:
      'A reply that was being written is stored with `stopped`. Its pending approvals and its child runs are cancelled too, and the stream gets `run.cancelled`. A call that may already have taken effect ends as `uncertain`. A run that has ended stays as it is, so a repeat is safe.',
    example: { answer: ACCEPTED },
  })
  cancelRun(@Authenticated() caller: Caller, @Param('id') id: string, @Body() _: NoFields) {
    return this.commands.execute(new CancelRun(caller, id));
  }

  @Post(':id/stop-waiting')
  @Needs('run.cancel')
  @Responds(202, WaitStopped, 'Give up the calls that wait for a device', {
    description:
      'This is for a run whose `suspension.kind` is `HAND_OFF`. Each such call ends as `unavailable`, or as `uncertain` if it may have arrived, and the run goes on. If nothing waits, `callIds` is empty.',
    example: { body: { callId: IDS.calls }, answer: { ...ACCEPTED, callIds: [IDS.calls] } },
  })
  stopWaiting(@Authenticated() caller: Caller, @Param('id') id: string, @Body() { callId }: Wait) {
    return this.commands.execute(new StopWaiting(caller, id, callId));
  }

  @Post(':id/input')
  @Needs('run.write')
  @Responds(202, RunAccepted, "Answer the run's question", {
    description:
      "Take `questionId` from `question.asked`, or from the run's `suspension`. The stream gets `question.answered`, and the run goes on. The first answer wins, so even a repeat of it is a 409.",
    errors: ['question_already_answered'],
    example: {
      path: { id: IDS.askingRun },
      body: { questionId: IDS.question, content: 'The blue one.' },
      answer: { runId: IDS.askingRun },
    },
  })
  answerQuestion(
    @Authenticated() caller: Caller,
    @Param('id') id: string,
    @Body() { questionId, content }: Answer,
  ) {
    return this.commands.execute(new AnswerQuestion(caller, id, questionId, content));
  }
}
