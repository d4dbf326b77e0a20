import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { listen } from './ports';
import { until } from './until';

/** An HTTP server that keeps what is posted to it. `answer` gives a status and headers, or nothing to hang. */
export class Receiver {
  posts = [];
  answer = () => [200];

  static async start() {
    const receiver = new Receiver();
    receiver.port = await listen(
      createServer(async (request, response) => {
        const post = { path: request.url, headers: request.headers, body: await buffer(request) };
        receiver.posts.push(post);
        const [status, headers, body] = receiver.answer(post) ?? [];
        if (status) response.writeHead(status, headers).end(body && JSON.stringify(body));
      }),
    );
    receiver.url = `http://127.0.0.1:${receiver.port}`;
    return receiver;
  }

  /** Waits for the nth post. */
  gets(n = 1) {
    return until(() => this.posts[n - 1]);
  }

  /** For a webhook: the notifications. */
  get heard() {
    return this.posts.map(({ body }) => JSON.parse(body).data);
  }
}
