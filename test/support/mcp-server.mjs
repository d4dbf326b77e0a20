// An MCP server on the official SDK, with tools that misbehave on request. It speaks stdio, or
// streamable HTTP and at /sse the SSE transport on the loopback port in PORT. It knows only the
// versions before 2026-07-28, and AT_DISCOVER says what it does when it is asked for its versions.
import { once } from 'node:events';
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { CallToolRequestSchema, ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js';

const { PORT, KEY, MORE_TOOLS, AT_DISCOVER, STARTS } = process.env;
const tool = (name, more = {}) => ({ name, inputSchema: { type: 'object' }, ...more });
const say = (value) => ({ content: [{ type: 'text', text: JSON.stringify(value) }] });

const TOOLS = [
  tool('echo', { annotations: { readOnlyHint: true } }),
  ...['about', 'fail', 'crash', 'hang', 'flood', 'announce'].map((name) => tool(name)),
  tool('remote ref', { inputSchema: { $ref: 'https://schemas.invalid/a.json' } }),
  { name: 'no_schema' },
];
const moreTools = () =>
  existsSync(MORE_TOOLS ?? '')
    ? JSON.parse(readFileSync(MORE_TOOLS, 'utf8')).map((it) => tool(it.name ?? it, it.fields))
    : [];

function mcpServer() {
  const server = new Server(
    { name: 'test', version: '1' },
    { capabilities: { tools: { listChanged: true } } },
  );
  server.setRequestHandler(ListToolsRequestSchema, ({ params }) =>
    params?.cursor ? { tools: moreTools() } : { tools: TOOLS, nextCursor: 'more' },
  );
  server.setRequestHandler(
    CallToolRequestSchema,
    async ({ params }, { signal, sendNotification }) => {
      const { name, arguments: args, _meta } = params;
      if (name === 'about') return say({ pid: process.pid, env: process.env });
      if (name === 'fail') return { ...say('on purpose'), isError: true };
      if (name === 'flood') return say('x'.repeat(12 * 1024 * 1024));
      if (name === 'announce') await server.sendToolListChanged();
      if (name === 'crash') {
        console.error('going down');
        process.exit(1);
      }
      if (name === 'hang') {
        const progress = { progressToken: _meta.progressToken, progress: 1, total: 3 };
        await sendNotification({ method: 'notifications/progress', params: progress });
        await once(signal, 'abort');
        appendFileSync(args.file, 'aborted');
      }
      return say(args);
    },
  );
  return server;
}

if (PORT) {
  const { SSEServerTransport } = await import('@modelcontextprotocol/sdk/server/sse.js');
  const { StreamableHTTPServerTransport } =
    await import('@modelcontextprotocol/sdk/server/streamableHttp.js');
  let stream;
  const http = createServer(async (request, response) => {
    if (!request.headers.authorization) return response.writeHead(401).end();
    if (request.headers.authorization !== `Bearer ${KEY}`)
      return response.writeHead(403).end(`${request.headers.authorization} is wrong`);
    if (request.url.startsWith('/messages')) return stream.handlePostMessage(request, response);
    if (request.url === '/sse')
      return request.method === 'GET'
        ? mcpServer().connect((stream = new SSEServerTransport('/messages', response)))
        : response.writeHead(405).end();
    const body = request.method === 'POST' ? await json(request) : undefined;
    if (body?.method === 'server/discover' && AT_DISCOVER === 'fails at')
      return response.writeHead(500).end();
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
    await mcpServer().connect(transport);
    await transport.handleRequest(request, response, body);
  });
  http.listen(Number(PORT), '127.0.0.1', () => console.log('listening'));
} else {
  if (STARTS) appendFileSync(STARTS, '.');
  const transport = new StdioServerTransport();
  await mcpServer().connect(transport);
  const serve = transport.onmessage;
  transport.onmessage = (message) => {
    const reaction = message.method === 'server/discover' && AT_DISCOVER;
    if (reaction === 'exits at') process.exit(1);
    if (reaction !== 'ignores') serve(message);
  };
}
