import path from 'node:path';
import fastifyStatic from '@fastify/static';
import type { FastifyInstance } from 'fastify';

const ROOT = path.join(path.dirname(require.resolve('#package')), 'dist', 'client');

/** Serves `/throughline-client.tgz`, so that anybody can install the client that fits this server. */
export function serveClientPackage(fastify: FastifyInstance): void {
  void fastify.register(fastifyStatic, {
    root: ROOT,
    wildcard: false,
    cacheControl: false,
    decorateReply: false,
  });
}
