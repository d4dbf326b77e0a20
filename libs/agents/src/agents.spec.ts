import fc from 'fast-check';
import { interpret } from './direct';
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
