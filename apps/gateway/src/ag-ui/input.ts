import { applyDecorators } from '@nestjs/common';
import { z } from 'zod';
import { Invalid, isTimeZone } from '#libs/contracts';
import { Conforms, Described, Optional, Text } from '../http/fields';

const message = z.looseObject({
  id: z.string(),
  role: z.string(),
  content: z.unknown().optional(),
});
const resumeEntry = z.looseObject({
  interruptId: z.string(),
  status: z.enum(['resolved', 'cancelled']),
  payload: z.unknown().optional(),
});
export type ResumeEntry = z.infer<typeof resumeEntry>;

const forwarded = z.object({ timeZone: z.string() });

const Ignored = (schema: z.ZodType): PropertyDecorator =>
  applyDecorators(Conforms(schema), Optional('This field is ignored.'));

/** AG-UI defines this body. The log has the history, so only the newest message counts. */
export class RunAgentInput {
  @Described("Give any id of your own, or a session's.")
  @Text({ minLength: 1, maxLength: 1000 })
  threadId!: string;

  @Text({ maxLength: 1000 })
  runId!: string;

  @Conforms(z.array(message))
  messages!: z.infer<typeof message>[];

  @Optional()
  @Conforms(z.array(resumeEntry).max(256).nullable())
  resume?: ResumeEntry[] | null;

  @Ignored(z.string().nullable()) protocolVersion?: string;
  @Ignored(z.string().nullable()) parentRunId?: string;
  @Ignored(z.array(z.unknown()).nullable()) tools?: unknown[];
  @Ignored(z.array(z.unknown()).nullable()) context?: unknown[];
  @Ignored(z.unknown()) state?: unknown;

  @Optional("Only its `timeZone` counts: the person's IANA zone.")
  @Conforms(z.unknown())
  forwardedProps?: unknown;

  get userMessage(): { id: string; content: string; timeZone?: string } | undefined {
    const last = this.messages.at(-1);
    if (last?.role !== 'user') return undefined;
    const content = textContent.safeParse(last.content).data;
    if (content === undefined) throw new Invalid("The user's message must contain only text.");
    const timeZone = forwarded.safeParse(this.forwardedProps).data?.timeZone;
    if (timeZone !== undefined && !isTimeZone(timeZone))
      throw new Invalid(
        'forwardedProps.timeZone must be an IANA time zone, such as Europe/Berlin.',
      );
    return { id: last.id, content, timeZone };
  }
}

const textContent = z.union([
  z.string(),
  z
    .array(z.object({ type: z.literal('text'), text: z.string() }))
    .transform((parts) => parts.map(({ text }) => text).join('\n')),
]);
