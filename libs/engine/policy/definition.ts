import { z } from 'zod';
import { EFFECTS, MODES } from '#libs/contracts';
import { argumentLimit } from './argument-limits';
import { oneOrMore } from './one-or-more';
import { matchablePattern, toolPattern } from './patterns';

const label = z.string().min(1).max(64);
const someLabels = z
  .preprocess((given) => (typeof given === 'string' ? [given] : given), z.array(label))
  .default([]);
const objection = z.enum(['deny', 'ask']);
const labels = { level: label.optional(), compartments: someLabels };

export const clearance = z.strictObject(labels);

/** An agent holds a clearance, and a tool needs one. A missing level means the lowest. */
export type Clearance = z.infer<typeof clearance>;

const rule = z
  .strictObject({
    tools: oneOrMore(toolPattern).describe(
      'The rule applies to tools that match one of these patterns. `*` matches anything, dots included.',
    ),
    except: oneOrMore(toolPattern)
      .optional()
      .describe('The rule does not apply to tools that match one of these patterns.'),
    verdict: objection.optional().describe('The verdict on every matching call.'),
    arguments: z
      .record(z.string(), argumentLimit)
      .refine((limits) => Object.keys(limits).length > 0, 'must not be empty')
      .optional()
      .describe('A limit for each named argument, as `{ paths }` or `{ hosts }`.'),
    otherwise: objection
      .optional()
      .describe('The verdict on a call that breaks those limits. By default it is `deny`.'),
    reason: z.string().optional().describe('The explanation that the agent gets.'),
    effect: z
      .enum(EFFECTS)
      .optional()
      .describe('The effect of the tools, in place of the one that they declare.'),
    reachesNetwork: z
      .boolean()
      .optional()
      .describe('With false, an `execute` tool need not ask just because the session is tainted.'),
    level: label.optional().describe('The clearance level that the tools need.'),
    compartments: oneOrMore(label).optional().describe('The compartments that the tools need.'),
  })
  .refine((it) => it.arguments ?? !it.otherwise, {
    path: ['otherwise'],
    error: 'has no meaning without arguments',
  })
  .refine((it) => !(it.arguments && it.verdict), {
    path: ['verdict'],
    error:
      'cannot be combined with arguments. Use "otherwise" for the verdict on arguments beyond the limits',
  })
  .refine(
    ({ tools: _tools, except: _except, reason: _reason, ...says }) => Object.keys(says).length > 0,
    {
      error: 'says nothing about its tools. Give it a verdict, or another field',
      when: ({ issues }) => issues.length === 0,
    },
  );

export type Rule = z.infer<typeof rule>;

const sections = z.strictObject({
  modes: oneOrMore(z.enum(MODES))
    .refine((modes) => modes.includes('ask'), 'must include ask, to which any run can fall back')
    .default([...MODES])
    .describe('The modes that a session may have. They must include `ask`.'),
  levels: oneOrMore(label)
    .refine((levels) => new Set(levels).size === levels.length, 'must name each level once')
    .default(['default'])
    .describe('The clearance levels, lowest first.'),
  compartments: someLabels.describe('The compartments that rules and agents may name.'),
  clearance: clearance
    .prefault({})
    .describe(
      'The `{ level, compartments }` of an agent that has none of its own. By default it is the lowest level and no compartment.',
    ),
  posture: z
    .strictObject({
      network: objection
        .default('deny')
        .describe('The verdict on a network call in a tainted session.'),
    })
    .prefault({}),
  deletion: z.enum(['allow', 'deny']).optional().describe('With `deny`, nothing can be erased.'),
  rules: z.preprocess((given) => given ?? [], z.array(rule)),
});

export type PolicyDefinition = z.infer<typeof sections>;

export const policyDefinition = sections.superRefine((policy, context) => {
  const labelled = [
    { at: ['clearance'], labels: policy.clearance },
    ...policy.rules.map((labels, n) => ({ at: ['rules', n], labels })),
  ];
  for (const { at, labels } of labelled) {
    const unknown = unknownLabel(policy, labels);
    if (unknown)
      context.addIssue({ code: 'custom', path: [...at, unknown.field], message: unknown.problem });
  }
});

const patterns = oneOrMore(matchablePattern).optional();

/** Checks that each rule can match a tool. Only this check needs the features to be loaded. */
export const matchableRules = z.object({
  rules: z.array(z.object({ tools: patterns, except: patterns })).nullish(),
});

/** The problem completes a sentence that begins with the field's name. */
export function unknownLabel(
  known: PolicyDefinition,
  { level, compartments = [] }: Partial<Clearance>,
): { field: keyof Clearance; problem: string } | undefined {
  const problem = (name: string, list: 'levels' | 'compartments'): string =>
    `names ${name}, which is not among the policy's ${list} (${known[list].join(', ') || 'none'})`;
  if (level !== undefined && !known.levels.includes(level))
    return { field: 'level', problem: problem(level, 'levels') };
  const unknown = compartments.find((name) => !known.compartments.includes(name));
  return unknown ? { field: 'compartments', problem: problem(unknown, 'compartments') } : undefined;
}
