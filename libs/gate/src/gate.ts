import type { Effect, Mode, Scope } from '#libs/protocol';

/** All that the gate knows of a call. It never learns who asks, or which device would run it. */
export interface Case {
  readonly effect: Effect;
  readonly requiredScopes: readonly Scope[];
  readonly heldScopes: readonly Scope[];
  readonly mode: Mode;
  readonly tainted: boolean;
}

export type Layer = 'scope' | 'mode' | 'posture';

type Objection =
  { readonly verdict: 'ask' } | { readonly verdict: 'deny'; readonly remedy: string };

export type Verdict = { readonly verdict: 'allow' } | (Objection & { readonly layer: Layer });

const ASKED_IN: Record<Mode, readonly Effect[]> = {
  ask: ['write', 'execute', 'network'],
  auto: ['execute', 'network'],
  bypass: [],
};

const LAYERS: readonly [Layer, (call: Case) => Objection | undefined][] = [
  ['scope', scope],
  ['mode', mode],
  ['posture', posture],
];

/** A call must pass every layer. The first denial is reported, and a denial beats a prompt. */
export function judge(call: Case): Verdict {
  const objections = LAYERS.flatMap(([layer, examine]) => {
    const objection = examine(call);
    return objection ? [{ ...objection, layer }] : [];
  });
  return (
    objections.find(({ verdict }) => verdict === 'deny') ?? objections[0] ?? { verdict: 'allow' }
  );
}

function scope({ requiredScopes, heldScopes }: Case): Objection | undefined {
  const missing = requiredScopes.filter((required) => !heldScopes.includes(required));
  if (missing.length === 0) return undefined;
  return {
    verdict: 'deny',
    remedy: `The run lacks ${missing.join(', ')}. Grant it to all who take part, then send the message again.`,
  };
}

function mode(call: Case): Objection | undefined {
  return ASKED_IN[call.mode].includes(call.effect) ? { verdict: 'ask' } : undefined;
}

/** Untrusted content may be steering the agent, so nothing leaves unseen, whatever the mode. */
function posture({ tainted, effect }: Case): Objection | undefined {
  if (tainted && effect === 'network') {
    return {
      verdict: 'deny',
      remedy:
        'The session has read untrusted content, so it may not reach a network. Open a new session.',
    };
  }
  return tainted && effect === 'execute' ? { verdict: 'ask' } : undefined;
}
