import type { CanActivate, ExecutionContext, Type } from '@nestjs/common';
import { PARAMTYPES_METADATA, ROUTE_ARGS_METADATA } from '@nestjs/common/constants';
import { RouteParamtypes } from '@nestjs/common/enums/route-paramtypes.enum';
import type { FastifyRequest } from 'fastify';
import { refuseUnknown } from './dto.pipe';
import { ANSWERS_LIST } from './openapi';
import { PageQuery } from './parameters';

/**
 * Refuses unknown query parameters, since a filter that is ignored gives a wrong answer. A pipe
 * could not do this, because none runs for the query of a route that declares no query.
 */
export class QueryGuard implements CanActivate {
  canActivate(context: ExecutionContext): boolean {
    const query = context.switchToHttp().getRequest<FastifyRequest>().query as object;
    const given = Object.keys(query);
    if (given.length > 0) refuseUnknown('query parameter', given, queryFieldsOf(context));
    return true;
  }
}

function queryFieldsOf(context: ExecutionContext): string[] {
  const [controller, { name }] = [context.getClass(), context.getHandler()];
  const decorated = (Reflect.getMetadata(ROUTE_ARGS_METADATA, controller, name) ?? {}) as object;
  const types = Reflect.getMetadata(
    PARAMTYPES_METADATA,
    controller.prototype as object,
    name,
  ) as Type<object>[];
  const declared = types.filter((_, index) => `${RouteParamtypes.QUERY}:${index}` in decorated);
  // A client pages through every list alike, even one that is so short that it has one page.
  const isList = Reflect.getMetadata(ANSWERS_LIST, context.getHandler()) === true;
  const dtos = declared.length === 0 && isList ? [PageQuery] : declared;
  return dtos.flatMap((Dto) => Object.keys(new Dto()));
}
