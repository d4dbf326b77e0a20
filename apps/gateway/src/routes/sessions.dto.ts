import { IsTimeZone } from 'class-validator';
import {
  MAX_ATTACHMENTS,
  MODES,
  OFFLINE_CHOICES,
  SENDER_TRUSTS,
  via,
  type Mode,
  type OfflineChoice,
  type Trust,
  type Via,
} from '#libs/contracts';
import { Conforms, OneOf, Optional, Text, Texts } from '../http/fields';
import { PageQuery } from '../http/parameters';

export class SessionOptions {
  @Optional('`default` by default.')
  @Text({ maxLength: 64 })
  agent?: string;

  @Optional("The agent's by default, or else `ask`.")
  @OneOf(MODES)
  mode?: Mode;

  @Optional("The agent's by default, or else `wait`.")
  @OneOf(OFFLINE_CHOICES)
  onDeviceOffline?: OfflineChoice;
}

export class NewSession extends SessionOptions {
  @Optional('By default, the beginning of the first message.')
  @Text({ maxLength: 1000 })
  title?: string;

  @Optional(
    "The program that opens it for a request of its own. That keeps it out of the person's list.",
  )
  @Conforms(via)
  via?: Via;
}

export class SessionsQuery extends PageQuery {
  @Optional('`programs` lists those that were opened with `via`.')
  @OneOf(['person', 'programs'])
  of?: 'person' | 'programs';

  @Optional('`spoken` orders the sessions by their latest message.')
  @OneOf(['opened', 'spoken'])
  order?: 'opened' | 'spoken';
}

export class NewMessage {
  @Text()
  content!: string;

  @Optional('`USER` by default. A lower label taints the session.')
  @OneOf(SENDER_TRUSTS)
  trust?: Trust;

  @Optional('Ids of artifacts. Attaching needs the scope `artifact.read`.')
  @Texts({ maxItems: MAX_ATTACHMENTS })
  attachments?: string[];

  @IsTimeZone({ message: '$property must be an IANA time zone, such as Europe/Berlin.' })
  @Optional(
    "The sender's IANA time zone, for the model and its schedules. By default, the server's.",
  )
  @Text({ maxLength: 64 })
  timeZone?: string;
}
