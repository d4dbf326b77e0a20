import { applyDecorators, createParamDecorator, type ExecutionContext } from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import { ApiBearerAuth, ApiExtension } from '@nestjs/swagger';
import type { FastifyRequest } from 'fastify';
import type { Role, Scope } from '#libs/contracts';
import type { Caller } from '#libs/identity';
import type { Resource } from '../visibility';

/**
 * An owner meets `manager`, and so does a device that may manage devices. Any valid credential meets
 * `token`. Even a revoked device meets `last word`, if it may still have a trail to upload.
 */
export type Need = Scope | Role | 'manager' | 'token' | 'last word';

export const Access = Reflector.createDecorator<readonly Need[] | 'public'>();
export const callers = new WeakMap<FastifyRequest, Caller>();

/** Admits a caller who has any one of these. A route with neither this nor `Public` admits nobody. */
export function Needs(...anyOf: readonly Need[]): MethodDecorator {
  return applyDecorators(Access(anyOf), ApiBearerAuth(), ApiExtension('x-needs', anyOf));
}

/** The route stays usable while a stolen device exhausts its principal's quota. */
export const UsesReserve = Reflector.createDecorator();

export function Public(): MethodDecorator {
  return Access('public');
}

/**
 * Opens a route, or all of a controller's, to shared devices. Its value is the kind of thing that
 * `:id` names. A route without it refuses them, so that a new one cannot leak by omission.
 */
export const ForSharedDevices = Reflector.createDecorator<Resource['kind'] | 'no resource'>();

export function callerOf(request: FastifyRequest): Caller {
  const caller = callers.get(request);
  if (!caller) throw new Error('A public route has no caller.');
  return caller;
}

export const Authenticated = createParamDecorator((_: unknown, context: ExecutionContext) =>
  callerOf(context.switchToHttp().getRequest()),
);
