import { Body, Controller, Delete, Get, Param, Post, Query, Req, Res } from '@nestjs/common';
import { CommandBus, QueryBus } from '@nestjs/cqrs';
import { ApiTags } from '@nestjs/swagger';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { ArtifactView, SENDER_TRUSTS, listOf, type Trust } from '#libs/contracts';
import {
  DeleteArtifact,
  GetArtifact,
  ReadArtifact,
  UploadArtifact,
} from '#libs/features/artifacts';
import type { Caller } from '#libs/identity';
import { ListArtifacts } from '#projections';
import { ARTIFACT, FILE_TEXT, pageOf } from '../examples';
import { Authenticated, ForSharedDevices, Needs } from '../http/access';
import { SendsFile, sendFile } from '../http/download';
import { Described, OneOf, Optional, Text } from '../http/fields';
import { Responds } from '../http/openapi';
import { IdempotencyKey, Idempotent, NoFields, PageQuery } from '../http/parameters';
import { TakesFile, fileIn } from '../http/upload';

class UploadQuery {
  @Described('The file is listed and downloaded under this name.')
  @Text({ minLength: 1, maxLength: 255 })
  name!: string;

  @Optional('The file is deleted together with this session.')
  @Text()
  sessionId?: string;

  @Optional('A device may name its running call in place of `sessionId`.')
  @Text()
  callId?: string;

  @Optional('The default, `EXTERNAL_UNTRUSTED`, taints a session that it is attached to.')
  @OneOf(SENDER_TRUSTS)
  trust?: Trust;

  @Optional('With `true`, it can be downloaded, and no agent or model can read it.')
  @OneOf(['true', 'false'])
  holdsSecret?: string;
}

class ArtifactsQuery extends PageQuery {
  @Optional('List only the files that belong to this session.')
  @Text()
  sessionId?: string;
}

@ApiTags('Artifacts')
@ForSharedDevices('artifact')
@Controller('v1/artifacts')
export class ArtifactsController {
  constructor(
    private readonly commands: CommandBus,
    private readonly queries: QueryBus,
  ) {}

  @Post()
  @Needs('artifact.write')
  @TakesFile()
  @Idempotent()
  @Responds(201, ArtifactView, 'Upload a file', {
    description:
      "The body is the file's bytes, not a form, and by default may have 100 MiB. Its `Content-Type` becomes the `mediaType`, or else the name decides. A broken upload leaves nothing behind. To give the file to an agent, put its id into the `attachments` of a message.",
    example: { query: { name: ARTIFACT.name }, body: FILE_TEXT, answer: ARTIFACT },
  })
  uploadArtifact(
    @Authenticated() caller: Caller,
    @Query() { holdsSecret, ...query }: UploadQuery,
    @Req() request: FastifyRequest,
    @IdempotencyKey() idempotencyKey?: string,
  ) {
    const secrecy = holdsSecret === 'true' ? { holdsSecret: true as const } : {};
    const upload = { ...query, ...secrecy, ...fileIn(request), idempotencyKey };
    return this.commands.execute(new UploadArtifact(caller, upload));
  }

  @Get()
  @Needs('artifact.read')
  @Responds(200, listOf(ArtifactView), 'List artifacts, the newest first', {
    description:
      'The list has the files that were uploaded, and those that calls have made. It holds no bytes.',
    example: { answer: pageOf(ARTIFACT) },
  })
  listArtifacts(@Authenticated() caller: Caller, @Query() { sessionId, page }: ArtifactsQuery) {
    return this.queries.execute(new ListArtifacts(caller, sessionId, page));
  }

  @Get(':id')
  @Needs('artifact.read')
  @Responds(200, ArtifactView, "Get an artifact's metadata", {
    description: 'An artifact never changes. Its bytes are at `GET /v1/artifacts/{id}/content`.',
    example: { answer: ARTIFACT },
  })
  getArtifact(@Authenticated() { credential }: Caller, @Param('id') id: string) {
    return this.queries.execute(new GetArtifact(credential.principalId, id));
  }

  @Get(':id/content')
  @Needs('artifact.read')
  @SendsFile()
  @Responds(200, '*/*', 'Download an artifact', {
    description:
      "The answer has the artifact's own media type, and its SHA-256 as `ETag`. It is always an attachment, which no browser renders. The download breaks off if its reader is revoked.",
    errors: ['artifact_bytes_missing'],
    example: { answer: FILE_TEXT },
  })
  async downloadArtifact(
    @Authenticated() { credential }: Caller,
    @Param('id') id: string,
    @Res() reply: FastifyReply,
  ) {
    const artifact = await this.queries.execute(new GetArtifact(credential.principalId, id));
    await sendFile(reply, artifact, (range) =>
      this.queries.execute(new ReadArtifact(credential, artifact, range)),
    );
  }

  @Delete(':id')
  @Needs('artifact.write')
  @Responds(204, null, 'Erase an artifact', {
    description:
      'The bytes and the metadata are erased for good. Messages that it was attached to keep its name and id.',
    example: {},
  })
  deleteArtifact(@Authenticated() caller: Caller, @Param('id') id: string, @Body() _: NoFields) {
    return this.commands.execute(new DeleteArtifact(caller, id));
  }
}
