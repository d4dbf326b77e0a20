import { Controller, Get, Param, Res } from '@nestjs/common';
import { QueryBus } from '@nestjs/cqrs';
import { ApiTags } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { ExportArtifact } from '#libs/features/artifacts';
import { EncryptedSettings, encryptedSettingsOf } from '#libs/features/backup';
import type { Caller } from '#libs/identity';
import { DeploymentKey, Environment } from '#libs/settings';
import { FILE_TEXT } from '../examples';
import { Authenticated, Needs } from '../http/access';
import { Responds } from '../http/openapi';

/** Serves what an export or a backup holds beside the log. */
@ApiTags('Audit')
@Controller('v1/audit')
export class BackupController {
  constructor(
    private readonly queries: QueryBus,
    private readonly key: DeploymentKey,
  ) {}

  @Get('artifacts/:id/content')
  @Needs('auditor')
  @Responds(200, '*/*', "Download any principal's artifact, as an export holds it", {
    description:
      'The bytes have the length and the SHA-256 of the event `artifact.stored`, unless the store has damaged them. If that event has `holdsSecret`, they are encrypted with the deployment key. The download breaks off if its reader is revoked.',
    errors: ['artifact_bytes_missing'],
    example: { answer: FILE_TEXT },
  })
  async exportArtifact(
    @Authenticated() { credential }: Caller,
    @Param('id') id: string,
    @Res() reply: FastifyReply,
  ) {
    const bytes = await this.queries.execute(new ExportArtifact(credential, id));
    // The answer announces no length, so that a file that the store has cut short ends, and shows as such.
    await reply
      .type('application/octet-stream')
      .header('content-disposition', 'attachment')
      .send(bytes);
  }

  @Get('settings')
  @Needs('auditor')
  @Responds(200, EncryptedSettings, "Get this node's settings for a backup, encrypted", {
    description:
      "The text holds the node's variables, its configuration file and the tokens in its data folder. It is encrypted with the deployment key, and goes into the header of a backup as `settings`.",
    example: { answer: { encrypted: 'q3Jx0mB7c1uYwKf2Zt9hVgE5nR8aLd4sPo6iTb' } },
  })
  exportSettings() {
    return encryptedSettingsOf(new Environment(), this.key);
  }
}
