import { applyDecorators } from '@nestjs/common';
import { z } from 'zod';
import { Invalid } from '#libs/contracts';
import { STREAM_NAME, type Filter, type PointInTime } from '#libs/features/audit';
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

const id = one(ID_PATTERN, 'an id');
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

export class AuditQuery extends PageQuery {
  @FilterField(id, "Select this principal's streams.")
  principalId?: string;

  @FilterField(id, "Select this session's stream.")
  sessionId?: string;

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

  @Optional('Select events at or after this instant.')
  @Conforms(instant)
  since?: string;

  @Optional('Select events at or before this instant.')
  @Conforms(instant)
  until?: string;

  @Streams()
  streams?: string;

  @StreamsOf()
  streamsOf?: string;

  get filter(): Filter {
    const { principalId, sessionId, deviceId } = this;
    return {
      selection: selectionIn(this),
      principalId,
      sessionId,
      deviceId,
      types: this.type?.split(','),
      since: dateOf(this.since),
      until: dateOf(this.until),
    };
  }
}

export class FeedQuery extends AuditQuery {
  @Optional('With `true`, the feed stays open for new events. Otherwise its last frame is `end`.')
  @OneOf(['true', 'false'])
  follow?: string;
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
