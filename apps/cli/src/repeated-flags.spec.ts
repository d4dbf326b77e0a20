import { Command } from 'commander';
import {
  APPROVAL_STATUSES,
  NOTICE_KINDS,
  ROLES,
  RUN_STATUSES,
  SCOPES,
  USAGE_DIMENSIONS,
} from '#libs/contracts';
import { createProgram } from './program';
import { guardRepeatedFlags } from './repeated-flags';

const WORDS = [
  '1',
  '2',
  ...ROLES,
  ...SCOPES,
  ...NOTICE_KINDS,
  ...USAGE_DIMENSIONS,
  ...RUN_STATUSES,
  ...APPROVAL_STATUSES,
];

const walk = (command) => [command, ...command.commands.flatMap(walk)];
const pathOf = (command) => (command ? `${pathOf(command.parent)} ${command.name()}`.trim() : '');

function parse(command, args) {
  command.exitOverride().configureOutput({ writeErr: () => undefined });
  command.parseOptions(args);
  return command.opts();
}

it('adds up or refuses every repeated flag of every command', () => {
  const outcomes = {};
  for (const [index, command] of walk(createProgram()).entries()) {
    for (const option of command.options.filter((it) => it.required || it.optional)) {
      const valueOf = (...words) => {
        const args = words.flatMap((word) => [option.long, word]);
        try {
          return parse(walk(createProgram())[index], args)[option.attributeName()];
        } catch (error) {
          return error;
        }
      };
      const words = option.argChoices ?? WORDS;
      const isValid = (word) => !(valueOf(word) instanceof Error);
      const first = words.find(isValid);
      const second = words.find((word) => word !== first && isValid(word));
      const both = valueOf(first, second);
      const flag = `${pathOf(command)} ${option.long}`;
      outcomes[flag] = Array.isArray(both) ? 'adds up' : 'refused';
      expect([flag, both?.message ?? both]).toEqual([
        flag,
        Array.isArray(valueOf(first))
          ? [...valueOf(first), ...valueOf(second)]
          : `error: option '${option.flags}' was given twice, but takes one value.`,
      ]);
    }
  }
  expect(outcomes).toMatchObject({
    'throughline audit verify --seal': 'adds up',
    'throughline audit verify --key': 'refused',
    'throughline agents publish --tools': 'adds up',
    'throughline device --share': 'refused',
  });
});

it('takes a switch twice, but not with its opposite', () => {
  const parseGuarded = (...args) => {
    const command = new Command().option('--link').option('--no-link');
    guardRepeatedFlags(command);
    return parse(command, args);
  };
  expect(parseGuarded('--link', '--link')).toEqual({ link: true });
  expect(parseGuarded('--no-link', '--no-link')).toEqual({ link: false });
  expect(() => parseGuarded('--link', '--no-link')).toThrow(/given twice/);
});
