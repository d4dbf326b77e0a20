import type { Effect } from '#libs/contracts';
import { digestOf } from '#libs/platform/json';
import { policyDefinition, type Clearance, type PolicyDefinition, type Rule } from './definition';
import { matchesAny } from './patterns';

/** A policy looks up what the deployment's rules say of a tool. The gate then decides. */
export class Policy {
  /** Comments and layout in the file do not change the version. */
  readonly version: string;

  constructor(readonly definition: PolicyDefinition = policyDefinition.parse({})) {
    this.version = digestOf(definition).slice(0, 16);
  }

  /** Every rule that matches applies. `number` counts from 1, as a person would. */
  rulesFor(tool: string): (Rule & { readonly number: number })[] {
    return this.definition.rules.flatMap((rule, index) =>
      matchesAny(rule.tools, tool) && !matchesAny(rule.except ?? [], tool)
        ? [{ ...rule, number: index + 1 }]
        : [],
    );
  }

  effectOf(tool: string, declared: Effect): Effect {
    return this.rulesFor(tool).findLast(({ effect }) => effect)?.effect ?? declared;
  }

  mayReachNetwork(tool: string): boolean {
    const rule = this.rulesFor(tool).findLast(({ reachesNetwork }) => reachesNetwork !== undefined);
    return rule?.reachesNetwork ?? true;
  }

  /** A tool needs the highest level, and all the compartments, that any rule gives it. */
  clearanceFor(tool: string): Clearance {
    const rules = this.rulesFor(tool);
    return {
      level: this.definition.levels.findLast((level) => rules.some((it) => it.level === level)),
      compartments: [...new Set(rules.flatMap(({ compartments = [] }) => compartments))],
    };
  }

  /** A level that the policy no longer has counts as the lowest. */
  rankOf({ level = '' }: Clearance): number {
    return Math.max(0, this.definition.levels.indexOf(level));
  }
}
