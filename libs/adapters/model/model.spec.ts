import { EventEmitter } from 'node:events';
import { APICallError } from '@ai-sdk/provider';
import fc from 'fast-check';
import {
  DeepSeek,
  GeminiChat,
  Mistral,
  OpenRouter,
} from '../../../test/support/models/chat-services';
import { checkToolsForAll } from '../../../test/support/models/schemas';
import { failureOf } from './providers/failures';
import { ThinkTagFilter } from './providers/think-tag-filter';
import { beginningOf, tokensIn } from './tokens';
import { providerNameOf } from './tools/names';
import { portableSchemaOf } from './tools/schema';
import { Toolset } from './tools/toolset';

const MODEL = { baseUrl: 'http://127.0.0.1:1/v1', keyVariable: 'KEY' };

it('gives every tool a name that providers accept, with its device, and finds the tool again by it', () => {
  const stem = fc.string({ unit: fc.constantFrom('.', '_', 'a', '1'), minLength: 1, maxLength: 5 });
  fc.assert(
    fc.property(
      fc.uniqueArray(stem, { maxLength: 40 }),
      fc.constantFrom('', 'device.laptop.'),
      fc.constantFrom('', 'x'.repeat(70)),
      (stems, source, tail) => {
        const names = stems.map((it) => source + it + tail);
        const tools = names.map((name) => ({ name, description: '', inputSchema: {} }));
        const toolset = new Toolset(tools, 100_000);
        const theirs = names.map(providerNameOf);
        for (const one of theirs) {
          expect(one).toMatch(/^[a-z][\w-]{0,63}$/);
          expect(one.startsWith(source.replaceAll('.', '__'))).toBe(true);
        }
        expect(theirs.map((one) => toolset.proposalOf(one, '').tool)).toEqual(names);
      },
    ),
  );
});

describe('a schema', () => {
  it('becomes one that every provider takes, whatever it was', () => {
    const type = fc.constantFrom(
      'string',
      'number',
      'integer',
      'boolean',
      'object',
      'array',
      'null',
    );
    const name = fc.constantFrom('a', 'b', '__proto__', 'type');
    const { schema } = fc.letrec((tie) => {
      const inner = fc.oneof({ maxDepth: 4 }, fc.boolean(), tie('schema'), tie('schema'));
      const list = fc.array(inner, { maxLength: 2 });
      const keywords = {
        type: fc.oneof(type, fc.uniqueArray(type)),
        properties: fc.dictionary(name, inner, { maxKeys: 2 }),
        required: fc.array(name, { maxLength: 2 }),
        items: fc.oneof(inner, list),
        prefixItems: list,
        anyOf: list,
        oneOf: list,
        allOf: list,
        additionalProperties: inner,
        enum: fc.array(fc.jsonValue({ maxDepth: 1 }), { maxLength: 3 }),
        const: fc.jsonValue({ maxDepth: 1 }),
        format: fc.constant('uri'),
        description: fc.string(),
        $ref: fc.constant('#/properties/a'),
      };
      const entry = fc.oneof(
        ...Object.entries(keywords).map(([key, value]) => fc.tuple(fc.constant(key), value)),
      );
      return { schema: fc.array(entry, { maxLength: 3 }).map(Object.fromEntries) };
    });
    let translated = 0;
    fc.assert(
      fc.property(schema, schema, (root, a) => {
        const portable = portableSchemaOf({ ...root, properties: { a } });
        if (!portable) return;
        translated += 1;
        checkToolsForAll([{ name: 'it', schema: JSON.parse(JSON.stringify(portable)) }]);
      }),
      { numRuns: 1000 },
    );
    expect(translated).toBeGreaterThan(700);
  });

  it.each([
    [
      { type: 'array', items: [{ type: 'number' }, { type: 'number' }], maxItems: 2 },
      {
        type: 'array',
        items: { type: 'number' },
        description:
          'Its first items are, in order: [{"type":"number"},{"type":"number"}]. (maxItems: 2)',
      },
    ],
    [
      { description: 'Who.', anyOf: [{ type: 'null' }, { $ref: '#/$defs/name' }], default: null },
      { type: 'string', description: 'Who. (format: "email") It may be null.' },
    ],
    [{ enum: [1, 2] }, { type: 'number', description: 'It is one of [1,2].' }],
    [{ const: 'x' }, { type: 'string', enum: ['x'] }],
  ])('keeps the meaning of %j', (it, translated) => {
    const $defs = { name: { type: 'string', format: 'email' } };
    expect(portableSchemaOf({ properties: { it }, required: ['it', 'gone'], $defs })).toEqual({
      type: 'object',
      properties: { it: translated },
      required: ['it'],
    });
  });
});

it('cuts a text to a number of tokens, and never within a character', () => {
  fc.assert(
    fc.property(fc.string({ unit: 'grapheme' }), fc.nat(20), (text, most) => {
      const kept = beginningOf(text, most);
      expect([text.startsWith(kept), kept.isWellFormed()]).toEqual([true, true]);
      expect(tokensIn(kept)).toBe(Math.min(most, tokensIn(text)));
    }),
  );
});

it.each([
  [400, '[{"error": {"code": 400, "message": "In an array"}}]', '400: In an array.'],
  [500, '{"error": "A string"}', '500: A string.'],
  [422, '{"detail": [{"msg": "No"}]}', '422: [{"msg":"No"}].'],
  [502, 'Bad gateway\n', '502: Bad gateway.'],
])("shows the provider's reason in %i %s", (statusCode, responseBody, shown) => {
  const error = new APICallError({ message: '', url: '', statusCode, responseBody });
  expect(failureOf(error, MODEL).message).toBe(`The model failed with ${shown}`);
});

it.each([DeepSeek, GeminiChat, Mistral, OpenRouter])(
  'knows how %p says that a prompt is too long',
  (Service) => {
    const service = new Service({}, {}, new EventEmitter());
    const responseBody = JSON.stringify(service.errorOf(400, service.words.overflow));
    const error = new APICallError({ message: '', url: '', statusCode: 400, responseBody });
    expect(failureOf(error, MODEL).code).toBe('model.context_exceeded');
  },
);

it('does not wait for an account that is out of credit', () => {
  const responseBody = '{"error": {"message": "Pay.", "code": "insufficient_quota"}}';
  const error = new APICallError({ message: '', url: '', statusCode: 429, responseBody });
  expect(failureOf(error, MODEL).constructor.name).toBe('AgentFailure');
});

it.each([
  ['\n<think>a </thin b</think>\n\nHello <think>', 'Hello <think>'],
  ['<think>never ends', ''],
  [' <thing> stays', ' <thing> stays'],
  ['<th', '<th'],
])('keeps the reasoning in %j out of the reply, however it is split', (reply, spoken) => {
  for (let size = 1; size <= reply.length; size += 1) {
    const thinkTags = new ThinkTagFilter();
    const pieces = reply.match(new RegExp(`.{1,${size}}`, 'gs'));
    expect(pieces.map((piece) => thinkTags.filter(piece)).join('') + thinkTags.release()).toBe(
      spoken,
    );
  }
});

it.each([
  [{ 'retry-after': '7' }, 7000],
  [{ 'retry-after': '7', 'retry-after-ms': '6500' }, 6500],
  [{ 'retry-after': 'Thu, 01 Jan 2026 00:00:09 GMT' }, 9000],
  [{ 'retry-after': 'soon' }, undefined],
])('waits as %j asks', (responseHeaders, ms) => {
  const clock = jest.spyOn(Date, 'now').mockReturnValue(Date.parse('2026-01-01T00:00:00Z'));
  const error = new APICallError({
    message: '',
    url: '',
    requestBodyValues: {},
    statusCode: 429,
    responseHeaders,
  });
  expect(failureOf(error, MODEL).retryAfterMs).toBe(ms);
  clock.mockRestore();
});
