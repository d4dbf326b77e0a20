import { Body, Controller, Post } from '@nestjs/common';
import { CommandBus } from '@nestjs/cqrs';
import { ApiTags } from '@nestjs/swagger';
import { NoteView, via, type Via } from '#libs/contracts';
import { SendNote } from '#libs/features/notifications';
import type { Caller } from '#libs/identity';
import { IDS, MESSAGE_ID } from '../examples';
import { Authenticated, ForSharedDevices, Needs } from '../http/access';
import { Conforms, Optional, Text } from '../http/fields';
import { Responds } from '../http/openapi';
import { IdempotencyKey, Idempotent } from '../http/parameters';
import { NewMessage } from './sessions.dto';

class NewNote extends NewMessage {
  @Optional('The note becomes a message in this session.')
  @Text()
  sessionId?: string;

  @Optional(
    'The note notifies this device, or with neither id all devices. Both need `session.write`.',
  )
  @Text()
  deviceId?: string;

  @Optional('This program sends the note.')
  @Conforms(via)
  via?: Via;

  @Optional("This names the cause of the note. The default is the request's id.")
  @Text({ format: { pattern: /^[\w:.-]{1,128}$/, name: 'an id' } })
  causationId?: string;
}

@ApiTags('Sessions')
@ForSharedDevices('no resource')
@Controller('v1/notes')
export class NotesController {
  constructor(private readonly commands: CommandBus) {}

  @Post()
  @Needs('run.write')
  @Idempotent()
  @Responds(201, NoteView, 'Leave a note', {
    description:
      "A note is a message that starts no run, and may come during one. The session's stream gets `message.added` with a null `runId`. A note without `sessionId` gets a session of its own and raises a notification, and the answer waits up to five seconds for its push.",
    errors: ['fork_incomplete', 'not_found', 'device_revoked', 'log_incomplete', 'session_deleted'],
    example: {
      body: {
        sessionId: IDS.sessions,
        causationId: 'build-118',
        content: 'The build has finished.',
      },
      answer: {
        id: MESSAGE_ID,
        sessionId: IDS.sessions,
        status: 'stored',
        causationId: 'build-118',
      },
    },
  })
  sendNote(@Authenticated() caller: Caller, @Body() body: NewNote, @IdempotencyKey() key?: string) {
    return this.commands.execute(new SendNote(caller, body, key));
  }
}
