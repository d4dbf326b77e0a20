import { applyDecorators, createParamDecorator, type ExecutionContext } from '@nestjs/common';
import { ApiExtension, ApiHeader } from '@nestjs/swagger';
import type { FastifyRequest } from 'fastify';
import { DEFAULT_PAGE_ITEMS, Invalid, MAX_PAGE_ITEMS } from '#libs/contracts';
import type { PageRequest } from '#libs/eventing';
import { Integer, Optional, Text } from './fields';

const MAX_KEY_LENGTH = 255;

/** A route that takes no fields declares this body, so that any field is refused. */
export class NoFields {}

export class PageQuery {
  @Optional(`The default is ${DEFAULT_PAGE_ITEMS}.`)
  @Integer(1, MAX_PAGE_ITEMS)
  limit?: number;

  @Optional('Give the `nextCursor` of the page before.')
  @Text()
  cursor?: string;

  get page(): PageRequest {
    return { limit: this.limit ?? DEFAULT_PAGE_ITEMS, cursor: this.cursor };
  }
}

export function Idempotent(): MethodDecorator {
  const description = `Choose up to ${MAX_KEY_LENGTH} characters. A repeat gets the first answer. The same key with another body is a 409.`;
  return applyDecorators(
    ApiHeader({ name: 'Idempotency-Key', required: false, description }),
    ApiExtension('x-idempotent', true),
  );
}

export const IdempotencyKey = createParamDecorator((_: unknown, context: ExecutionContext) => {
  const key = context.switchToHttp().getRequest<FastifyRequest>().headers['idempotency-key'];
  if (
    key === undefined ||
    (typeof key === 'string' && key.length > 0 && key.length <= MAX_KEY_LENGTH)
  )
    return key;
  throw new Invalid(`Idempotency-Key must have 1 to ${MAX_KEY_LENGTH} characters.`);
});
