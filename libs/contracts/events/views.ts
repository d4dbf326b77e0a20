import { z } from 'zod';
import { EnvelopeView } from '../views/audit';
import {
  EndOfStream,
  membersOf,
  named,
  pascalCase,
  streamOf,
  taggedUnion,
  type Members,
} from '../views/streams';
import { id, view } from '../views/view';
import { CHANGE_KINDS } from '../vocabulary/live-items';
import { declaredStreams, versionsOf, type EventDeclaration } from './declaration';
import { SESSION_STREAM } from './session';

/** Events extend this and not the envelope, because a generated class cannot retype what it inherits. */
const EventHeader = view('EventHeader', EnvelopeView.omit({ type: true, data: true }).shape);

let eventViews: Members | undefined;

/**
 * Names a view for each declared event, for any event of a session, and for any stored event, and
 * returns the first of those by type. Only the OpenAPI document needs them, so they are not built
 * at start-up.
 */
export function nameEventViews(): Members {
  if (eventViews) return eventViews;
  const declared = declaredStreams().flatMap(({ events }) => Object.entries(events));
  eventViews = Object.fromEntries(declared.map(([type, it]) => [type, viewOf(type, it)]));
  taggedUnion('SessionEvent', 'A stored event of a session.', sessionEventViews());
  taggedUnion(
    'StoredEvent',
    'An event of any stream, as it was stored. Later releases add types and versions, so ignore those that you do not know.',
    eventViews,
  );
  return eventViews;
}

function sessionEventViews(): Members {
  return Object.fromEntries(
    Object.entries(nameEventViews()).filter(([type]) => type in SESSION_STREAM.events),
  );
}

/** A discriminator leads to one schema for each type, so that schema holds all of its versions. */
function viewOf(type: string, declaration: EventDeclaration): z.ZodType {
  const versions = versionsOf(declaration).map(({ data }) => data);
  const shapes = [...new Set(versions.toReversed())];
  const hasChanged = shapes.length > 1;
  const data = hasChanged ? z.union(shapes) : declaration.data;
  const tagged = z.intersection(EventHeader, z.object({ type: z.literal(type), data }));
  const byVersion = z.union(
    versions.map((it, n) => z.object({ schemaVersion: z.literal(n + 1), data: it })),
  );
  const notes = declaration.earlier.map((it, n) => `Version ${n + 1}: ${it.description}`);
  return named(
    `${pascalCase(type)}Event`,
    [declaration.description, ...notes].join(' '),
    hasChanged ? z.intersection(tagged, byVersion) : tagged,
  );
}

export const SessionStream = streamOf('Session', () => ({
  ...sessionEventViews(),
  ...membersOf((type) => `${type}Draft`, {
    'message.delta': [
      'A piece of a reply that is being written. It may be lost, and `message.added` replaces it.',
      {
        runId: id,
        messageId: id.describe('Each attempt at a reply has a new id.'),
        offset: z
          .int()
          .describe('`text` begins here, in UTF-16 units. After a gap, ignore further pieces.'),
        text: z.string(),
      },
    ],
    'tool.progress': [
      'What a running call reports. It may be lost, and replaces the report before it.',
      { runId: id, callId: id, text: z.string() },
    ],
  }),
}));

export const LogStream = streamOf('Log', () => ({ ...nameEventViews(), end: EndOfStream }));

export const ChangeStream = streamOf(
  'Change',
  () =>
    membersOf(
      (kind) => `${kind}Changed`,
      Object.fromEntries(
        CHANGE_KINDS.map((kind) => [kind, [`This ${kind} is new, changed or gone.`, { id }]]),
      ),
      'kind',
    ),
  'kind',
);
