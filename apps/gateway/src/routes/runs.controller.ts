import { Body, Controller, Get, Param, Post, Res } from '@nestjs/common';
import { CommandBus, QueryBus } from '@nestjs/cqrs';
import { ApiTags } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { RunAccepted, RunView, WaitStopped } from '#libs/contracts';
import { ReadCallFile } from '#libs/features/artifacts';
import type { Caller } from '#libs/identity';
import { AnswerQuestion, CancelRun, GetRun, StopWaiting } from '#libs/sessions';
import { Authenticated, ForSharedDevices, Needs } from '../http/access';
import { sendFile } from '../http/download';
import { Optional, Text } from '../http/fields';
import { Responds } from '../http/openapi';
import { NoFields } from '../http/parameters';

class Answer {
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

  @Get(':id')
  @Needs('run.read')
  @Responds(200, RunView, 'Get a run, with its calls')
  getRun(@Authenticated() { credential }: Caller, @Param('id') id: string) {
    return this.queries.execute(new GetRun(credential.principalId, id));
  }

  @Get(':id/files/:fileId')
  @Needs('run.read')
  @Responds(200, '*/*', "Download one of the `files` of a run's calls")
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
  @Responds(202, RunAccepted, 'Cancel a run; one that has finished stays as it is')
  cancelRun(@Authenticated() caller: Caller, @Param('id') id: string, @Body() _: NoFields) {
    return this.commands.execute(new CancelRun(caller, id));
  }

  @Post(':id/stop-waiting')
  @Needs('run.cancel')
  @Responds(202, WaitStopped, 'Give up the calls that wait for a device, and let the run go on')
  stopWaiting(@Authenticated() caller: Caller, @Param('id') id: string, @Body() { callId }: Wait) {
    return this.commands.execute(new StopWaiting(caller, id, callId));
  }

  @Post(':id/input')
  @Needs('run.write')
  @Responds(202, RunAccepted, "Answer the run's question")
  answerQuestion(
    @Authenticated() caller: Caller,
    @Param('id') id: string,
    @Body() { questionId, content }: Answer,
  ) {
    return this.commands.execute(new AnswerQuestion(caller, id, questionId, content));
  }
}
