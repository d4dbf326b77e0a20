import type { SessionEvent } from '#libs/contracts';
import type { Run, Session } from '#libs/engine';
import type { AnyDecision, Moment } from '#libs/eventing';

export interface SessionRun {
  readonly session: Session;
  readonly run: Run;
}

export type RunContext = Moment & { readonly session: Session };

/** A decision with `gather` reads its facts again before every attempt, as in the decide loop. */
export type RunDecision<Facts = never> =
  | ((run: Run, context: RunContext) => readonly SessionEvent[])
  | {
      readonly gather: (run: Run, context: RunContext) => Facts | Promise<Facts>;
      readonly decide: (run: Run, facts: Facts, context: RunContext) => readonly SessionEvent[];
    };

export type RunFinder = (
  session: Session | undefined,
) => SessionRun | undefined | Promise<SessionRun>;

/** Makes a decision on a session from one on a run. If no run is found, it decides nothing. */
export function onRun<Facts>(
  decision: RunDecision<Facts>,
  find: RunFinder,
): AnyDecision<Session, SessionEvent, () => readonly SessionEvent[]> {
  return {
    gather: async (state, moment) => {
      const found = await find(state);
      if (!found) return () => [];
      const { run, session } = found;
      const context = { session, ...moment };
      if (typeof decision === 'function') return () => decision(run, context);
      const facts = await decision.gather(run, context);
      return () => decision.decide(run, facts, context);
    },
    decide: (_, decideOnFacts) => decideOnFacts(),
  };
}
