import type { OpenAPIObject } from '@nestjs/swagger';
import type { ErrorCode } from '#libs/contracts';
import type { Need } from '../http/access';
import type { ExampleRequest } from '../http/openapi';

type Generated = NonNullable<OpenAPIObject['paths'][string]['get']>;

/** Nest makes this of a route's decorators. We declare no parameter or body by reference. */
export interface Operation extends Generated {
  parameters: Exclude<NonNullable<Generated['parameters']>[number], { $ref: string }>[];
  requestBody?: Exclude<Generated['requestBody'], { $ref: string }>;
  'x-needs'?: readonly Need[];
  'x-idempotent'?: true;
  'x-errors': readonly ErrorCode[];
  'x-example'?: ExampleRequest;
}
