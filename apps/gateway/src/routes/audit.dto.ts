import { applyDecorators } from '@nestjs/common';
import { z } from 'zod';
import { Invalid, NAME_KINDS, OUTCOMES, type NameKind, type Outcome } from '#libs/contracts';
import {
  NAME_PATTERN,
  STREAM_NAME,
  type CallSearch,
  type Filter,
  type NameSearch,
  type PointInTime,
} from '#libs/features/audit';
import { ID_PATTERN } from '#libs/identity';
import { Conforms, Integer, OneOf, Optional, Text, type TextFormat } from '../http/fields';
import { PageQuery } from '../http/parameters';

const one = (pattern: string, name: string): TextFormat => ({
  pattern: RegExp(`^${pattern}$`),
  name,
});
const some = (pattern: string, name: string): TextFormat =>
  one(`${pattern}(,${pattern})*`, `${name}, with commas between them`);

const FilterField = (format: TextFormat, description: string): PropertyDecorator =>
  applyDecorators(Text({ format }), Optional(description));

const someOf = (words: readonly string[]): TextFormat =>
  some(`(${words.join('|')})`, `some of ${words.join(', ')}`);

const Words = (description: string): PropertyDecorator =>
  applyDecorators(Text({ minLength: 1, maxLength: 1000 }), Optional(description));

const id = one(ID_PATTERN, 'an id');
/** A pairing's id is longer than the others, and an agent's id is its name. */
const ids = some(String.raw`[\w-]{1,64}`, 'ids');
const instant = z.iso.datetime({
  offset: true,
  error: 'must be an instant, such as 2026-01-31T12:00:00Z',
});

const Streams = (): PropertyDecorator =>
  FilterField(
    some(STREAM_NAME.source.slice(1, -1), 'names of streams'),
    'Select these comma-separated streams, and those of `streamsOf`.',
  );
const StreamsOf = (): PropertyDecorator =>
  FilterField(
    some(ID_PATTERN, 'ids'),
    'Select the streams of these comma-separated principals, and `streams`.',
  );

export class SelectionQuery {
  @Streams()
  streams?: string;

  @StreamsOf()
  streamsOf?: string;
}

export function selectionIn({ streams, streamsOf }: SelectionQuery): Filter['selection'] {
  return (streams ?? streamsOf)
    ? { streams: streams?.split(',') ?? [], principals: streamsOf?.split(',') ?? [] }
    : null;
}

/** Events and calls are both narrowed by these fields. */
class NarrowedQuery extends PageQuery {
  @FilterField(id, "Select this principal's streams.")
  principalId?: string;

  @FilterField(id, "Select this session's stream.")
  sessionId?: string;

  @FilterField(
    some(`${NAME_PATTERN}\\*?`, 'tools such as device.laptop.write_file, write_file or mcp.*'),
    'Separate tools by commas. Each is a whole name, its last part, or a prefix followed by `*`. Of the events, the proposal of a call and the request for its approval name a tool.',
  )
  tool?: string;

  @Optional('Select what happened at or after this instant.')
  @Conforms(instant)
  since?: string;

  @Optional('Select what happened at or before this instant.')
  @Conforms(instant)
  until?: string;

  protected get narrowing(): Pick<
    Filter,
    'principalId' | 'sessionId' | 'tools' | 'since' | 'until'
  > {
    const { principalId, sessionId, tool, since, until } = this;
    return {
      principalId,
      sessionId,
      tools: tool?.split(','),
      since: dateOf(since),
      until: dateOf(until),
    };
  }
}

export class AuditQuery extends NarrowedQuery {
  @FilterField(
    ids,
    'Select what these comma-separated keys, devices, pairings, schedules or agents wrote.',
  )
  actorId?: string;

  @FilterField(
    id,
    "Select this device's own events, those that it wrote, and the approvals asked and the calls sent for it.",
  )
  deviceId?: string;

  @FilterField(
    some('[a-z_.]{1,64}\\*?', 'types such as run.failed or tool.*'),
    'Separate types by commas. Each may end in `*`.',
  )
  type?: string;

  @Streams()
  streams?: string;

  @StreamsOf()
  streamsOf?: string;

  get filter(): Filter {
    return {
      selection: selectionIn(this),
      deviceId: this.deviceId,
      actorIds: this.actorId?.split(','),
      types: this.type?.split(','),
      ...this.narrowing,
    };
  }
}

export class LogQuery extends AuditQuery {
  @Optional('The default is `oldest`, which is the order of commits.')
  @OneOf(['oldest', 'newest'])
  order?: 'oldest' | 'newest';
}

export class FeedQuery extends AuditQuery {
  @Optional('With `true`, the feed stays open for new events. Otherwise its last frame is `end`.')
  @OneOf(['true', 'false'])
  follow?: string;
}

export class CallQuery extends NarrowedQuery {
  @Words("Each of these words must occur in the call's arguments, or in its tool's name.")
  query?: string;

  @FilterField(id, 'Select the calls that were meant for this device.')
  deviceId?: string;

  @FilterField(
    ids,
    'Select what these comma-separated keys, devices or pairings approved or denied.',
  )
  approverId?: string;

  @FilterField(someOf(OUTCOMES), 'Separate outcomes by commas.')
  outcome?: string;

  get search(): CallSearch {
    return {
      words: this.query,
      deviceId: this.deviceId,
      approverIds: this.approverId?.split(','),
      outcomes: this.outcome?.split(',') as Outcome[] | undefined,
      ...this.narrowing,
    };
  }
}

export class NameQuery extends PageQuery {
  @FilterField(ids, 'Name these comma-separated ids. An id that has no name is left out.')
  ids?: string;

  @FilterField(someOf(NAME_KINDS), 'Separate kinds by commas.')
  kind?: string;

  @Words('Each of these words must begin a word of the name.')
  query?: string;

  get search(): NameSearch {
    const kinds = this.kind?.split(',') as NameKind[] | undefined;
    return { ids: this.ids?.split(','), kinds, words: this.query };
  }
}

export class ImpactQuery extends PageQuery {
  @Optional('The device was lost at this instant. By default its whole life is covered.')
  @Conforms(instant)
  since?: string;

  get start(): Date | undefined {
    return dateOf(this.since);
  }
}

export class PastQuery {
  @Optional('Get the state right after this event of its stream.')
  @Integer(0, 2 ** 31 - 1)
  revision?: number;

  @Optional('Get the state at this instant. The default is now.')
  @Conforms(instant)
  at?: string;

  get when(): PointInTime {
    if (this.revision !== undefined && this.at)
      throw new Invalid('Give revision or at, and not both.');
    return { revision: this.revision, at: dateOf(this.at) };
  }
}

function dateOf(text: string | undefined): Date | undefined {
  return text === undefined ? undefined : new Date(text);
}
