import {
  LAYERS,
  type Effect,
  type Judgement,
  type Layer,
  type Mode,
  type Permit,
  type Scope,
  type Tool,
} from '#libs/contracts';
import type { JsonObject } from '#libs/platform/json';
import { brokenLimit } from '../policy/argument-limits';
import { matchesAny } from '../policy/patterns';
import type { Policy } from '../policy/policy';

type Trait = 'alwaysAsks' | 'lasting' | 'unattended' | 'personal';

/** The gate knows only this of a call. It never learns who asks, or which device would run it. */
export interface GateCall {
  /** The tool has the effect that the policy gives it. */
  readonly tool: Pick<Tool, 'name' | 'effect' | 'requiredScopes' | Trait>;
  readonly arguments: JsonObject;
  readonly heldScopes: readonly Scope[];
  readonly agent: Permit;
  /** The agents of the runs above a child run restrict it too. */
  readonly ancestors?: readonly Permit[];
  readonly mode: Mode;
  readonly tainted: boolean;
  /** This is true if others than the principal take part in the session. */
  readonly shared?: boolean;
}

interface Objection {
  readonly verdict: 'ask' | 'deny';
  /** The reason for a denial includes the remedy. */
  readonly reason: string;
}

const LAYER_CHECKS: Record<Layer, (call: GateCall, policy: Policy) => Objection | undefined> = {
  scope,
  clearance,
  policy: rules,
  mode,
  posture,
};

const ASKED_IN: Record<Mode, readonly Effect[]> = {
  ask: ['write', 'execute', 'network'],
  auto: ['execute', 'network'],
  bypass: [],
};

/** A call must pass every layer. The first denial is reported, and a denial beats a prompt. */
export function judge(call: GateCall, policy: Policy): Judgement {
  const layers = LAYERS.map((layer) => ({
    layer,
    ...(LAYER_CHECKS[layer](call, policy) ?? { verdict: 'allow' as const, reason: null }),
  }));
  const { verdict = 'allow', layer = null } = strictest(layers) ?? {};
  const { effect } = call.tool;
  return { verdict, layer, layers, effect, mode: call.mode, policyVersion: policy.version };
}

/** A requester who may not approve must not avoid approval by choosing a lenient mode. */
export function modeFor(heldScopes: readonly Scope[], wanted: Mode): Mode {
  return heldScopes.includes('approval.resolve') ? wanted : 'ask';
}

function strictest<T extends { readonly verdict: string }>(verdicts: readonly T[]): T | undefined {
  return (
    verdicts.find(({ verdict }) => verdict === 'deny') ??
    verdicts.find(({ verdict }) => verdict === 'ask')
  );
}

const deny = (reason: string): Objection => ({ verdict: 'deny', reason });
const ask = (reason: string): Objection => ({ verdict: 'ask', reason });

function scope({ tool, heldScopes, agent, ancestors = [] }: GateCall): Objection | undefined {
  const missing = tool.requiredScopes.filter((required) => !heldScopes.includes(required));
  if (missing.length > 0) {
    return deny(
      `The run lacks ${missing.join(', ')}. Grant it to all who take part, then send the message again.`,
    );
  }
  const enables = ({ tools }: Permit): boolean => matchesAny(tools, tool.name);
  if (!enables(agent))
    return deny('The agent does not enable this tool. Open a session with one that does.');
  if (ancestors.every(enables)) return undefined;
  return deny(
    'An agent that delegated this task does not enable the tool, nor name this agent among its delegates.',
  );
}

function clearance(
  { tool, agent, ancestors = [] }: GateCall,
  policy: Policy,
): Objection | undefined {
  const held = [agent, ...ancestors].map((it) => it.clearance ?? policy.definition.clearance);
  const needed = policy.clearanceFor(tool.name);
  const isTooLow = held.some((it) => policy.rankOf(needed) > policy.rankOf(it));
  const lacking = [
    ...(isTooLow ? [`the level ${needed.level ?? ''}`] : []),
    ...needed.compartments
      .filter((name) => held.some(({ compartments }) => !compartments.includes(name)))
      .map((name) => `the compartment ${name}`),
  ];
  if (lacking.length === 0) return undefined;
  const who = ancestors.length > 0 ? 'The agent, or one that delegated to it,' : 'The agent';
  return deny(`${who} lacks ${lacking.join(' and ')}. Use an agent with that clearance.`);
}

function rules(call: GateCall, policy: Policy): Objection | undefined {
  const { modes } = policy.definition;
  if (!modes.includes(call.mode)) {
    return deny(
      `The policy forbids the mode ${call.mode}. Open a session in mode ${modes.join(' or ')}.`,
    );
  }
  return strictest(
    policy.rulesFor(call.tool.name).flatMap((rule) => {
      const broken = rule.arguments && brokenLimit(rule.arguments, call.arguments);
      const verdict = broken ? (rule.otherwise ?? 'deny') : rule.verdict;
      if (!verdict) return [];
      const demand = verdict === 'deny' ? 'forbids this call' : 'wants this call approved';
      const remedy = verdict === 'deny' && !broken ? 'Only a change of policy allows it.' : '';
      const reason = `Rule ${rule.number} of the policy ${demand}${broken ? `: ${broken}` : ''}. ${rule.reason ?? remedy}`;
      return { verdict, reason: reason.trimEnd() };
    }),
  );
}

function mode(call: GateCall): Objection | undefined {
  const { effect, alwaysAsks, unattended } = call.tool;
  if (alwaysAsks) return ask('The call is itself a request for approval.');
  if (unattended) return ask('The call sets up runs that nobody will watch.');
  if (!ASKED_IN[call.mode].includes(effect)) return undefined;
  return ask(`In mode ${call.mode}, the effect ${effect} needs approval.`);
}

/** Untrusted content may be steering the agent, so in every mode no data leaves unapproved. */
function posture({ tainted, shared, tool }: GateCall, policy: Policy): Objection | undefined {
  if (shared && tool.personal)
    return deny('Guests take part in this session, and this tool is not for them. Open a new one.');
  if (!tainted) return undefined;
  const cause = 'The session has read untrusted content';
  if (tool.lasting && tool.effect !== 'network')
    return ask(`${cause}, and what this call does would outlast it.`);
  if (tool.effect === 'network') {
    return policy.definition.posture.network === 'ask'
      ? ask(`${cause}, and this call reaches a network.`)
      : deny(`${cause}, so it may not reach a network. Open a new session.`);
  }
  if (tool.effect !== 'execute' || !policy.mayReachNetwork(tool.name)) return undefined;
  return ask(`${cause}, and this call could reach a network.`);
}
