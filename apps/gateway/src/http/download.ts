import type { Readable } from 'node:stream';
import { applyDecorators } from '@nestjs/common';
import { ApiHeader, ApiResponse } from '@nestjs/swagger';
import { create as dispositionOf } from 'content-disposition';
import type { FastifyReply } from 'fastify';
import parseRange from 'range-parser';
import type { ByteRange } from '#libs/adapters/blobs';
import { Refusal, safeFileName, type ArtifactView } from '#libs/contracts';
import { fileContent } from './openapi';

/** Describes the headers and the further answers of a route that calls `sendFile`. */
export function SendsFile(): MethodDecorator {
  const header = (name: string, description: string): MethodDecorator =>
    ApiHeader({ name, required: false, description });
  return applyDecorators(
    header('Range', 'Ask for one range of bytes, such as `bytes=0-1023`.'),
    header('If-Range', 'The `Range` counts only if the file has this `ETag`.'),
    header('If-None-Match', 'The answer is a 304 if the file has this `ETag`.'),
    ApiResponse({ status: 206, description: 'The bytes of the `Range`', content: fileContent() }),
    // Some generators take a route that lists a 304 for one that returns nothing.
    ApiResponse({ status: '3XX', description: '304: The file has the `ETag` of `If-None-Match`.' }),
  );
}

/** Answers with a file that no browser renders, heeding `If-None-Match`, `Range` and `If-Range`. */
export async function sendFile(
  reply: FastifyReply,
  { name, mediaType, bytes, sha256 }: ArtifactView,
  read: (range: ByteRange | undefined) => Promise<Readable>,
): Promise<void> {
  const { headers, method } = reply.request;
  const etag = `"${sha256}"`;
  const known = headers['if-none-match'];
  if (known === '*' || known?.includes(etag)) return reply.code(304).header('etag', etag).send();

  const range = (headers['if-range'] ?? etag) === etag ? rangeOf(reply, bytes) : undefined;
  const content = await read(range);
  // Fastify answers HEAD by running this route, and would read the file to its end.
  if (method === 'HEAD') reply.raw.once('close', () => content.destroy());
  return reply
    .code(range ? 206 : 200)
    .headers({
      etag,
      'accept-ranges': 'bytes',
      'content-type': mediaType,
      'content-length': range ? range.end - range.start + 1 : bytes,
      ...(range && { 'content-range': `bytes ${range.start}-${range.end}/${bytes}` }),
      'content-disposition': dispositionOf(safeFileName(name)),
      'content-security-policy': "sandbox; default-src 'none'",
    })
    .send(content);
}

/** A header that is malformed, or asks for several ranges, gets the whole file. */
function rangeOf(reply: FastifyReply, bytes: number): ByteRange | undefined {
  const header = reply.request.headers.range;
  if (!header || !/^bytes=(\d+-\d*|-\d+)$/.test(header)) return undefined;
  // A suffix that is longer than the file means all of it.
  const asked = Number(/=-(\d+)/.exec(header)?.[1]) > bytes ? 'bytes=0-' : header;
  const ranges = parseRange(bytes, asked);
  if (typeof ranges !== 'number') return ranges[0];
  reply.header('content-range', `bytes */${bytes}`);
  throw new Refusal(
    'range_not_satisfiable',
    `The file has ${bytes} bytes, and none in that range.`,
  );
}
