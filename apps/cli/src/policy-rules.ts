import type { Config } from '#libs/settings';

/** Checks a policy's rules against the built-in tools, which the features declare as they load. */
export async function checkRulesOf(config: Pick<Config, 'policy' | 'checkRules'>): Promise<void> {
  if (config.policy.definition.rules.length === 0) return;
  await import('./server/core.module.js');
  config.checkRules();
}
