import type { Readable } from 'node:stream';
import type { FastifyRequest } from 'fastify';
import { Invalid, MAX_BODY_BYTES, Refusal, TooLarge } from '#libs/contracts';
import { UnacceptableJson, parseJson, type Json } from '#libs/platform/json';

/** A client that is cut off while it still sends sees a reset, and never reads the 413. */
const DISCARD_UP_TO_BYTES = 32 * MAX_BODY_BYTES;

/** JSON has a deadline of its own, because the server's timeout is long enough for large files. */
const JSON_DEADLINE_MS = 60_000;

/** An empty body counts as absent, whatever its content type says. */
export async function readBody(
  request: FastifyRequest,
  payload: Readable,
): Promise<Json | undefined> {
  if ('takesFile' in request.routeOptions.config) return undefined;
  const bytes = await readBytes(payload);
  if (bytes.length === 0) return undefined;
  if (!/^application\/([\w.-]+\+)?json\s*(;|$)/i.test(request.headers['content-type'] ?? '')) {
    throw new Refusal(
      'unsupported_media_type',
      'Send the body with Content-Type: application/json.',
    );
  }
  try {
    return parseJson(bytes);
  } catch (error) {
    throw error instanceof UnacceptableJson ? new Invalid(`The body ${error.message}.`) : error;
  }
}

async function readBytes(payload: Readable): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let length = 0;
  const deadline = setTimeout(() => payload.destroy(), JSON_DEADLINE_MS);
  try {
    for await (const chunk of chunksOf(payload)) {
      length += chunk.length;
      if (length <= MAX_BODY_BYTES) chunks.push(chunk);
      else if (length > DISCARD_UP_TO_BYTES) break;
    }
  } finally {
    clearTimeout(deadline);
  }
  if (length > MAX_BODY_BYTES)
    throw new TooLarge(`The body is over the limit of ${MAX_BODY_BYTES} bytes.`);
  return Buffer.concat(chunks);
}

/** If the caller stops reading, the connection stays open, so that the error can be sent. */
export async function* chunksOf(payload: Readable): AsyncIterable<Buffer> {
  try {
    yield* payload.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>;
  } catch {
    throw new Invalid('The body ended before it was complete.');
  }
}
