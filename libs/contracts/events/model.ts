// A model's step stores these events, so that any node can build the same prompt.
import { z } from 'zod';
import { Attachment } from '../views/artifacts';
import { Recollection } from '../views/memories';
import { id, jsonObject, list } from '../views/view';
import { event, type Infer } from './declaration';

/** These fields are opaque to us. They are keyed by the SDK's name for the provider. */
const ProviderFields = z.record(z.string(), jsonObject);
export type ProviderFields = Infer<typeof ProviderFields>;

const fields = ProviderFields.optional();

/** A reply's text and calls themselves are in the step's other events. */
const ReplyPart = z.discriminatedUnion('type', [
  z.object({ type: z.literal('reasoning'), text: z.string(), fields }),
  z.object({ type: z.literal('text'), length: z.int(), fields }),
  z.object({ type: z.literal('call'), id, fields }),
]);
export type ReplyPart = Infer<typeof ReplyPart>;

const ProviderState = z.object({
  provider: z
    .string()
    .describe('This is a digest of the API, the address and the model. No other gets the state.'),
  parts: list(ReplyPart),
  fields: fields.describe('These belong to the reply as a whole.'),
  replaysFrom: z
    .int()
    .describe('The provider refused the steps before this revision, and gets them as plain text.'),
});
export type ProviderState = Infer<typeof ProviderState>;

const Situation = z.object({
  now: z.string(),
  timeZone: z.string(),
  asleep: list(z.string()).describe('The devices with these slugs lend tools and are offline.'),
});
export type Situation = Infer<typeof Situation>;

const Span = z.tuple([z.int(), z.int()]).readonly();
/** A span holds a start and an end offset, in UTF-16 units. */
export type Span = z.infer<typeof Span>;

/** Names a passage of a memory, and holds none of its text. */
const PassageReference = z.object({ id, span: Span });
export type PassageReference = Infer<typeof PassageReference>;

export const MODEL_EVENTS = {
  'run.briefed': event('A model was told of the present.', { runId: id, ...Situation.shape }),
  'run.reasoned': event(
    'The provider must get this back with the step before this event: reasoning, signatures and encrypted items.',
    { runId: id, ...ProviderState.shape },
  ),
  'run.text_kept': event("A text did not fit the model's context, so an artifact holds it.", {
    runId: id,
    sourceId: id.describe('The text is that of this message, or the output of this call.'),
    artifact: Attachment,
  }),
};

export const RECALL_EVENTS = {
  'run.recalled': event(
    "A model was given these passages beside the run's message. This is stored before the run's first step.",
    {
      runId: id,
      memories: list(z.union([PassageReference, Recollection])).describe(
        "Each is stored as `{id, span}`, and release 0.1 stored `{id, title, text}`. The session's live stream sends each as a recollection, with its text.",
      ),
    },
  ),
};
