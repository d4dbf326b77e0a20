import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { listen } from './ports';
import { until } from './until';

/** One request to a model, which a test answers piece by piece. */
class Exchange {
  closed = false;
  toolCalls = 0;

  constructor(
    readonly body,
    readonly request,
    readonly response,
  ) {
    this.headers = request.headers;
    response.on('close', () => (this.closed = true));
  }

  send(data, event = undefined) {
    if (!this.response.headersSent)
      this.response.writeHead(200, { 'content-type': 'text/event-stream' });
    this.response.write(`${event ? `event: ${event}\n` : ''}data: ${JSON.stringify(data)}\n\n`);
    return this;
  }

  /** Calls the offered tool whose name ends so, with its arguments in two pieces. */
  call(suffix, args) {
    const text = typeof args === 'string' ? args : JSON.stringify(args);
    const name = this.toolNames.find((it) => it.endsWith(suffix)) ?? suffix;
    return this.sendCall(this.toolCalls++, name, [text.slice(0, 3), text.slice(3)]);
  }

  refuse(status, message, headers = { 'retry-after': '0' }) {
    this.response.writeHead(status, { 'content-type': 'application/json', ...headers });
    this.response.end(JSON.stringify({ type: 'error', error: { type: 'api_error', message } }));
  }
}

/** In the wire format of OpenAI's chat completions. */
class Completion extends Exchange {
  get key() {
    return this.headers.authorization?.replace('Bearer ', '');
  }

  get toolNames() {
    return (this.body.tools ?? []).map((it) => it.function.name);
  }

  /** Each call that the prompt holds, as the result that answers it. */
  get results() {
    const { messages } = this.body;
    const calls = messages.flatMap(({ tool_calls = [] }) => tool_calls);
    expect(messages.filter(({ role }) => role === 'tool')).toHaveLength(calls.length);
    return calls.map(({ id }) => JSON.parse(messages.find((it) => it.tool_call_id === id).content));
  }

  chunk(delta, finishReason = null) {
    return this.send({ id: 'c', choices: [{ index: 0, delta, finish_reason: finishReason }] });
  }

  text(...pieces) {
    for (const content of pieces) this.chunk({ content });
    return this;
  }

  think(text) {
    return this.chunk({ reasoning_content: text });
  }

  sendCall(index, name, [first, second]) {
    const call = { index, id: `m${index}`, type: 'function', function: { name, arguments: first } };
    this.chunk({ tool_calls: [call] });
    return this.chunk({ tool_calls: [{ index, function: { arguments: second } }] });
  }

  breakDown(message) {
    this.send({ error: { message, type: 'server_error' } }).response.end();
  }

  finish({ input = 100, cached = 0, output = 10, isCut = false } = {}) {
    this.chunk({}, isCut ? 'length' : this.toolCalls > 0 ? 'tool_calls' : 'stop');
    const usage = {
      prompt_tokens: input,
      completion_tokens: output,
      prompt_tokens_details: { cached_tokens: cached },
    };
    if (this.body.stream_options?.include_usage) this.send({ id: 'c', choices: [], usage });
    this.response.end('data: [DONE]\n\n');
  }
}

/** In the wire format of Anthropic's messages. */
class Message extends Exchange {
  blocks = 0;

  get key() {
    return this.headers['x-api-key'];
  }

  get toolNames() {
    return (this.body.tools ?? []).map(({ name }) => name);
  }

  get results() {
    const blocks = this.body.messages.flatMap(({ content }) => content);
    const calls = blocks.filter(({ type }) => type === 'tool_use');
    expect(blocks.filter(({ type }) => type === 'tool_result')).toHaveLength(calls.length);
    return calls.map(({ id }) => JSON.parse(blocks.find((it) => it.tool_use_id === id).content));
  }

  event(type, fields = {}) {
    if (!this.response.headersSent) {
      const message = {
        id: 'm',
        role: 'assistant',
        model: this.body.model,
        content: [],
        usage: { input_tokens: 1 },
      };
      this.send({ type: 'message_start', message }, 'message_start');
    }
    return this.send({ type, ...fields }, type);
  }

  block(start, deltas) {
    const index = this.blocks++;
    this.event('content_block_start', { index, content_block: start });
    for (const delta of deltas) this.event('content_block_delta', { index, delta });
    return this.event('content_block_stop', { index });
  }

  text(...pieces) {
    return this.block(
      { type: 'text', text: '' },
      pieces.map((text) => ({ type: 'text_delta', text })),
    );
  }

  think(thinking) {
    return this.block({ type: 'thinking', thinking: '' }, [{ type: 'thinking_delta', thinking }]);
  }

  sendCall(index, name, pieces) {
    const deltas = pieces.map((partial_json) => ({ type: 'input_json_delta', partial_json }));
    return this.block({ type: 'tool_use', id: `m${index}`, name, input: {} }, deltas);
  }

  breakDown(message) {
    this.event('error', { error: { type: 'overloaded_error', message } }).response.end();
  }

  finish({ input = 100, cached = 0, output = 10, isCut = false } = {}) {
    this.event('message_delta', {
      delta: { stop_reason: isCut ? 'max_tokens' : this.toolCalls > 0 ? 'tool_use' : 'end_turn' },
      usage: {
        input_tokens: input - cached,
        cache_read_input_tokens: cached,
        output_tokens: output,
      },
    });
    this.event('message_stop').response.end();
  }
}

/** A stand-in for a model's provider, on loopback: it says what the test tells it to. */
export class FakeModel {
  waiting = [];

  static async start() {
    const model = new FakeModel();
    const server = createServer(async (request, response) => {
      const Format = { '/v1/messages': Message, '/v1/chat/completions': Completion }[request.url];
      const exchange = new Format(await json(request), request, response);
      if (!model.answer?.(exchange)) model.waiting.push(exchange);
    });
    model.url = `http://127.0.0.1:${await listen(server)}/v1`;
    model.env = { THROUGHLINE_MODEL: 'compatible/test/model', THROUGHLINE_MODEL_URL: model.url };
    return model;
  }

  next() {
    return until(() => this.waiting.shift());
  }
}
