import path from 'node:path';
import fastifyStatic from '@fastify/static';
import type { FastifyInstance, FastifyReply } from 'fastify';

const ROOT = path.join(path.dirname(require.resolve('#package')), 'dist', 'console');

/** The console may use only its own files and server, and may not turn text into markup. */
const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "font-src 'self'",
  "connect-src 'self'",
  "worker-src 'self'",
  "manifest-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
  'trusted-types workers',
].join('; ');

/** Serves the built console at `/`, and at `/enroll`, where sign-in links lead. */
export function serveConsole(fastify: FastifyInstance): void {
  void fastify.register(async (scope) => {
    await scope.register(fastifyStatic, {
      root: ROOT,
      wildcard: false,
      preCompressed: true,
      globIgnore: ['**/*.br', '**/*.gz'],
      cacheControl: false,
      setHeaders,
    });
    scope.get('/enroll', (_request, reply) => reply.sendFile('index.html'));
  });
}

function setHeaders(reply: FastifyReply, file: string): void {
  const isNamedByHash = path.dirname(file) === path.join(ROOT, 'assets');
  reply.headers({
    'cache-control': isNamedByHash ? 'public, max-age=31536000, immutable' : 'no-cache',
    'content-security-policy': POLICY,
    'cross-origin-opener-policy': 'same-origin',
    'referrer-policy': 'no-referrer',
  });
}
