import { Injectable, type CanActivate, type ExecutionContext } from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import { Forbidden, NotFound, Unauthenticated } from '#libs/contracts';
import { Grants, type Grant } from '#libs/identity';
import { Quotas } from '../quotas';
import { Visibility, type Resource } from '../visibility';
import { Access, ForSharedDevices, UsesReserve, callers, type Need } from './access';
import { traceparentOf } from './request-spans';

type Request = FastifyRequest<{ Params: { id?: string } }>;

/** These fields name resources in any query or body. Validation refuses malformed ones later. */
const ResourceFields = z
  .object({
    sessionId: z.string().optional().catch(undefined),
    attachments: z.array(z.string()).catch([]),
    resume: z.array(z.object({ interruptId: z.string() })).catch([]),
  })
  .catch({ attachments: [], resume: [] });

@Injectable()
export class AccessGuard implements CanActivate {
  constructor(
    private readonly reflector: Reflector,
    private readonly grants: Grants,
    private readonly quotas: Quotas,
    private readonly visibility: Visibility,
  ) {}

  async canActivate(context: ExecutionContext): Promise<boolean> {
    const route = context.getHandler();
    const needs = this.reflector.get<readonly Need[] | 'public' | undefined>(Access, route);
    if (needs === 'public') return true;
    if (!needs) throw new Error(`The route ${route.name} does not say who may use it.`);

    const request = context.switchToHttp().getRequest<Request>();
    const token = /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? '')?.[1];
    if (!token) throw new Unauthenticated('Send a token as Authorization: Bearer <token>.');
    const grant = await this.grants
      .authenticate(token, { forTrailUpload: needs.includes('last word') })
      .catch((error: unknown) => {
        throw this.quotas.refusalFor(request.ip, error);
      });
    const usesReserve = this.reflector.get(UsesReserve, route) !== undefined;
    this.quotas.countRequest(grant.credential, { usesReserve });
    if (!needs.some((need) => meets(grant, need))) {
      throw new Forbidden(
        `This needs ${needs.map(describe).join(' or ')}, which this ${grant.credential.kind} lacks.`,
      );
    }
    if (grant.sharedSince !== undefined) await this.checkSharedDevice(grant, request, context);
    callers.set(request, { requestId: request.id, traceparent: traceparentOf(request), ...grant });
    return true;
  }

  private async checkSharedDevice(
    device: Grant,
    request: Request,
    context: ExecutionContext,
  ): Promise<void> {
    const kind = this.reflector.getAllAndOverride(ForSharedDevices, [
      context.getHandler(),
      context.getClass(),
    ]) as Resource['kind'] | 'no resource' | undefined;
    if (!kind)
      throw new Forbidden('A shared device reaches only the conversations that were opened on it.');

    const { id } = request.params;
    const inPath = kind !== 'no resource' && id !== undefined ? [{ kind, id }] : [];
    for (const resource of [...inPath, ...namedIn(request.query), ...namedIn(request.body)])
      if (!(await this.visibility.sees(device, resource))) throw new NotFound(resource.kind);
  }
}

function meets({ scopes, roles, manager }: Grant, need: Need): boolean {
  return (
    need === 'token' ||
    need === 'last word' ||
    (need === 'manager' && manager) ||
    [...scopes, ...roles].some((held) => held === need)
  );
}

function describe(need: Need): string {
  if (need === 'manager') return 'the owner role or the right to manage devices';
  return need.includes('.') ? `the scope ${need}` : `the ${need} role`;
}

function namedIn(fields: unknown): Resource[] {
  const { sessionId, attachments, resume } = ResourceFields.parse(fields);
  return [
    ...(sessionId === undefined ? [] : [{ kind: 'session', id: sessionId } as const]),
    ...attachments.map((id): Resource => ({ kind: 'artifact', id })),
    ...resume.map(({ interruptId: id }): Resource => ({
      kind: id.startsWith('qst_') ? 'question' : 'approval',
      id,
    })),
  ];
}
