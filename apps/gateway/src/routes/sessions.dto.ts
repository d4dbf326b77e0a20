import { IsTimeZone } from 'class-validator';
import {
  ABOUT_MODES,
  ABOUT_OFFLINE_CHOICES,
  MAX_ATTACHMENTS,
  MODES,
  OFFLINE_CHOICES,
  SENDER_TRUSTS,
  WHEN_BUSY,
  via,
  type Mode,
  type OfflineChoice,
  type SessionChoice,
  type Trust,
  type Via,
  type WhenBusy,
} from '#libs/contracts';
import { ID_PATTERN } from '#libs/identity';
import { Conforms, Flag, Integer, OneOf, Optional, Text, Texts } from '../http/fields';
import { PageQuery } from '../http/parameters';

export class SessionOptions {
  @Optional('The default agent is `default`.')
  @Text({ maxLength: 64 })
  agent?: string;

  @Optional(`${ABOUT_MODES} The default is the agent's, or else \`ask\`.`)
  @OneOf(MODES)
  mode?: Mode;

  @Optional(`${ABOUT_OFFLINE_CHOICES} The default is the agent's, or else \`wait\`.`)
  @OneOf(OFFLINE_CHOICES)
  onDeviceOffline?: OfflineChoice;
}

export class TitledSession extends SessionOptions {
  @Optional('The default is the beginning of the first message.')
  @Text({ maxLength: 1000 })
  title?: string;
}

export class NewSession extends TitledSession {
  @Optional(
    "A program names itself here if the session serves its own request. That keeps it out of the person's list.",
  )
  @Conforms(via)
  via?: Via;
}

export class SessionChanges {
  @Optional()
  @Text({ maxLength: 1000 })
  title?: string;

  @Optional('A more lenient mode needs `approval.resolve`, and applies from the next run.')
  @OneOf(MODES)
  mode?: Mode;

  @Optional()
  @OneOf(OFFLINE_CHOICES)
  onDeviceOffline?: OfflineChoice;

  @Optional()
  @Flag()
  archived?: boolean;
}

export class NewFork {
  @Optional(
    'The fork holds the messages up to this revision, but none of a run that had not ended by then. The default is the latest.',
  )
  @Integer(0, 2 ** 31 - 1)
  revision?: number;

  @Optional(
    "The default is the stricter of the session's mode and its agent's. One that is more lenient than the session's needs `approval.resolve`.",
  )
  @OneOf(MODES)
  mode?: Mode;

  @Optional(
    'Name the files of the message that you will send again. Those that belong to the session are copied too, so that they do not go with it.',
  )
  @Texts({ maxItems: MAX_ATTACHMENTS })
  attachments?: string[];
}

export class SessionsQuery extends PageQuery {
  @Optional(
    'Search titles and messages for any of these words. The best result comes first, and each has a `match`.',
  )
  @Text({ minLength: 1, maxLength: 2000 })
  query?: string;

  @Optional(
    '`programs` lists those that were opened with `via`. `conversations` is for a sidebar: it implies `forks=latest`, and leaves out child runs and sessions without a message.',
  )
  @OneOf(['person', 'programs', 'conversations'])
  of?: SessionChoice['of'];

  @Optional(
    'With `latest`, the list has only that session of each family which was spoken in last. A search has the one with the best match.',
  )
  @OneOf(['all', 'latest'])
  forks?: SessionChoice['forks'];

  @Optional('By default the list has both.')
  @OneOf(['true', 'false'])
  archived?: SessionChoice['archived'];

  @Optional('List the sessions of this family.')
  @Text({ format: { pattern: RegExp(`^${ID_PATTERN}$`), name: 'an id' } })
  familyId?: string;

  @Optional(
    '`spoken` orders the sessions by their latest message. An order also holds for a search.',
  )
  @OneOf(['opened', 'spoken'])
  order?: 'opened' | 'spoken';
}

export class NewMessage {
  @Text()
  content!: string;

  @Optional('The default is `USER`. A lower label taints the session.')
  @OneOf(SENDER_TRUSTS)
  trust?: Trust;

  @Optional('Attaching artifacts by their ids needs the scope `artifact.read`.')
  @Texts({ maxItems: MAX_ATTACHMENTS })
  attachments?: string[];

  @Optional(
    "With `steer`, the message joins an active run, or answers its open question. The sender's scopes and trust then narrow that run. The default is `reject`, which is a 409.",
  )
  @OneOf(WHEN_BUSY)
  whenBusy?: WhenBusy;

  @IsTimeZone({ message: '$property must be an IANA time zone, such as Europe/Berlin.' })
  @Optional("The model and its schedules use this IANA time zone. The default is the server's.")
  @Text({ maxLength: 64 })
  timeZone?: string;
}
