// An MCP server on the official SDK, with tools that misbehave on request. It speaks stdio, or
// streamable HTTP on the loopback port in PORT.
import { once } from 'node:events';
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { CallToolRequestSchema, ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js';

const { PORT, KEY, MORE_TOOLS } = process.env;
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
    ? JSON.parse(readFileSync(MORE_TOOLS, 'utf8')).map((name) => tool(name))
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
  const http = createServer(async (request, response) => {
    if (request.headers.authorization !== `Bearer ${KEY}`)
      return response.writeHead(403).end(`${request.headers.authorization} is wrong`);
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
    await mcpServer().connect(transport);
    await transport.handleRequest(request, response);
  });
  http.listen(Number(PORT), '127.0.0.1', () => console.log('listening'));
} else {
  await mcpServer().connect(new StdioServerTransport());
}
