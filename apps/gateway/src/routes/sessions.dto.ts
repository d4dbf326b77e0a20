import { IsTimeZone } from 'class-validator';
import {
  ABOUT_MODES,
  ABOUT_OFFLINE_CHOICES,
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

  @Optional('The default is `USER`. A lower label taints the session.')
  @OneOf(SENDER_TRUSTS)
  trust?: Trust;

  @Optional('Attaching artifacts by their ids needs the scope `artifact.read`.')
  @Texts({ maxItems: MAX_ATTACHMENTS })
  attachments?: string[];

  @IsTimeZone({ message: '$property must be an IANA time zone, such as Europe/Berlin.' })
  @Optional("The model and its schedules use this IANA time zone. The default is the server's.")
  @Text({ maxLength: 64 })
  timeZone?: string;
}
