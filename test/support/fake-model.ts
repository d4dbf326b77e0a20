import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { listen } from './ports';
import { until } from './until';

/** One chat completion request, which a test answers piece by piece in OpenAI's wire format. */
class Completion {
  closed = false;
  toolCalls = 0;

  constructor(
    readonly body,
    readonly headers,
    readonly response,
  ) {
    response.on('close', () => (this.closed = true));
  }

  chunk(delta, finishReason = null) {
    if (!this.response.headersSent)
      this.response.writeHead(200, { 'content-type': 'text/event-stream' });
    const choices = [{ index: 0, delta, finish_reason: finishReason }];
    this.response.write(
      `data: ${JSON.stringify({ id: 'c', object: 'chat.completion.chunk', choices })}\n\n`,
    );
    return this;
  }

  text(...pieces) {
    for (const content of pieces) this.chunk({ content });
    return this;
  }

  /** Calls the offered tool whose name ends so, with its arguments in two chunks. */
  call(suffix, args) {
    const name =
      this.body.tools.find((it) => it.function.name.endsWith(suffix))?.function.name ?? suffix;
    const text = typeof args === 'string' ? args : JSON.stringify(args);
    const index = this.toolCalls++;
    this.chunk({
      tool_calls: [
        {
          index,
          id: `m${index}`,
          type: 'function',
          function: { name, arguments: text.slice(0, 3) },
        },
      ],
    });
    return this.chunk({ tool_calls: [{ index, function: { arguments: text.slice(3) } }] });
  }

  finish() {
    this.chunk({}, this.toolCalls > 0 ? 'tool_calls' : 'stop').response.end('data: [DONE]\n\n');
  }

  refuse(status, message) {
    this.response.writeHead(status, { 'content-type': 'application/json', 'retry-after': '0' });
    this.response.end(JSON.stringify({ error: { message } }));
  }
}

/** A local OpenAI-compatible server, and a stand-in for a model: it says what the test tells it to. */
export class FakeModel {
  waiting = [];

  static async start() {
    const model = new FakeModel();
    const server = createServer(async (request, response) => {
      model.waiting.push(new Completion(await json(request), request.headers, response));
    });
    const url = `http://127.0.0.1:${await listen(server)}/v1`;
    model.env = { THROUGHLINE_MODEL: 'compatible/test/model', THROUGHLINE_MODEL_URL: url };
    return model;
  }

  next() {
    return until(() => this.waiting.shift());
  }
}
