import { EFFECTS, MODES } from '#libs/protocol';
import { judge } from './gate';

const call = {
  requiredScopes: ['workspace.write'],
  heldScopes: ['workspace.write'],
  tainted: false,
};
const verdicts = (changes) =>
  EFFECTS.map((effect) => judge({ ...call, effect, ...changes }).verdict);

it.each([
  //                 read     write    execute  network
  ['ask', false, ['allow', 'ask', 'ask', 'ask']],
  ['auto', false, ['allow', 'allow', 'ask', 'ask']],
  ['bypass', false, ['allow', 'allow', 'allow', 'allow']],
  ['ask', true, ['allow', 'ask', 'ask', 'deny']],
  ['auto', true, ['allow', 'allow', 'ask', 'deny']],
  ['bypass', true, ['allow', 'allow', 'ask', 'deny']],
])('in mode %s, tainted %s, rules %j', (mode, tainted, expected) => {
  expect(verdicts({ mode, tainted })).toEqual(expected);
});

it.each(MODES)(
  'denies a missing scope in mode %s, before any other layer, and names it',
  (mode) => {
    for (const effect of EFFECTS) {
      expect(
        judge({ ...call, heldScopes: ['workspace.read'], effect, mode, tainted: true }),
      ).toEqual({
        verdict: 'deny',
        layer: 'scope',
        remedy: expect.stringContaining('workspace.write'),
      });
    }
  },
);
