import { matchablePattern } from '../policy/patterns';
import { declareTool } from './built-ins';

const declare = (name) => declareTool({ name, arguments: { required: {} } });
const problemWith = (pattern) => matchablePattern.safeParse(pattern).error?.issues[0].message;

it.each(['device.x.y', 'mcp.x.y'])('refuses a built-in tool named %s', (name) => {
  expect(() => declare(name)).toThrow(/reserved/);
});

it('lets a pattern name a new domain as soon as a tool in it is declared', () => {
  const patterns = ['weather.today', 'weather.*', 'wea*'];
  for (const pattern of patterns) expect(problemWith(pattern)).toMatch(/can match no tool/);
  declare('weather.today');
  expect(patterns.flatMap((it) => problemWith(it) ?? [])).toEqual([]);
  expect(problemWith('waether.today')).toMatch(/mcp.<server>.<tool>, weather.<tool>\. /);
});
