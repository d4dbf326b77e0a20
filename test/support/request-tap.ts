import { createServer, request } from 'node:http';
import { listen } from './ports';

/**
 * Returns the URL of a proxy to a server. `before` gets each request's path, and the request waits
 * for it. If it returns 'cut', the answer breaks off after its first chunk.
 */
export async function tapRequests({ url }, before) {
  const http = createServer(async (incoming, response) => {
    const isCut = (await before(incoming.url)) === 'cut';
    const { method, headers } = incoming;
    const onward = request(url + incoming.url, { method, headers }, (answer) => {
      response.writeHead(answer.statusCode, answer.headers);
      if (isCut) answer.once('data', (chunk) => response.write(chunk, () => response.destroy()));
      else answer.pipe(response);
    });
    incoming.pipe(onward.on('error', () => response.destroy()));
  });
  return `http://127.0.0.1:${await listen(http)}`;
}
