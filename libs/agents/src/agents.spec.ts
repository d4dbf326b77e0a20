import { APICallError } from '@ai-sdk/provider';
import fc from 'fast-check';
import { interpret } from './direct';
import { failureOf } from './model/failures';
import { Thoughts } from './model/thoughts';
import { ToolNames } from './model/tool-names';

describe('the direct agent', () => {
  it('proposes the call lines of a message together, whatever ends them', () => {
    expect(
      interpret('please\r\n /call a {"x":"\u2028"}\r\n/call b\n/callous', []).proposals,
    ).toEqual([
      { tool: 'a', arguments: { x: '\u2028' } },
      { tool: 'b', arguments: {} },
    ]);
  });

  it.each([
    ['/call a {}\n/call b {oops', /line 2 is not valid JSON/],
    ['/call a {"n":1e999}', /number too large/],
    ['/call', /names no tool/],
    ['/call a\n'.repeat(129), /at most 128/],
    ['hello', /THROUGHLINE_MODEL/],
  ])('calls nothing, and says why (%#)', (message, why) => {
    expect(interpret(message, [])).toEqual({ text: expect.stringMatching(why), proposals: [] });
  });
});

it('gives every tool a name that providers accept, and finds the tool again by it', () => {
  const name = fc.string({ unit: fc.constantFrom('.', '_', 'a'), minLength: 1, maxLength: 5 });
  fc.assert(
    fc.property(
      fc.uniqueArray(name, { maxLength: 40 }),
      fc.constantFrom('', 'x'.repeat(70)),
      (stems, tail) => {
        const ours = stems.map((stem) => stem + tail);
        const theirs = ours.map(ToolNames.forProvider);
        for (const one of theirs) expect(one).toMatch(/^[\w-]{1,64}$/);
        expect(theirs.map((one) => new ToolNames(ours).fromProvider(one))).toEqual(ours);
      },
    ),
  );
});

it.each([
  ['\n<think>a </thin b</think>\n\nHello <think>', 'Hello <think>'],
  ['<think>never ends', ''],
  [' <thing> stays', ' <thing> stays'],
  ['<th', '<th'],
])('keeps the reasoning in %j out of the reply, however it is split', (reply, spoken) => {
  for (let size = 1; size <= reply.length; size += 1) {
    const thoughts = new Thoughts();
    const pieces = reply.match(new RegExp(`.{1,${size}}`, 'gs'));
    expect(pieces.map((piece) => thoughts.filter(piece)).join('') + thoughts.release()).toBe(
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
  expect(failureOf(error, {}).retryAfterMs).toBe(ms);
  clock.mockRestore();
});
