import type { Allowance, PromptBuilder } from './prompt-builder';
import { remember, type Capabilities } from './providers/capabilities';
import { ContextExceeded, RequestRejected } from './providers/failures';
import type { StepContext } from './turn';

const MAX_HALVINGS = 4;
const LEAST_HISTORY_TOKENS = 100;

/** Narrows what a step sends until the provider takes it. Each way of narrowing is tried once. */
export class Fallbacks {
  private established: Allowance;
  private halvings = 0;
  /** This is set after a refusal that names no cause. The first guess is being tried, and the others remain. */
  private guessing:
    { readonly refusal: RequestRejected; readonly guesses: Partial<Allowance>[] } | undefined;

  constructor(
    private readonly context: StepContext,
    capabilities: Capabilities,
  ) {
    this.established = { ...capabilities, maxHistoryTokens: Infinity, stepsAsText: false };
  }

  get allowance(): Allowance {
    return { ...this.established, ...this.guessing?.guesses[0] };
  }

  /** Throws if nothing is left to try. */
  narrowAfter(error: unknown, builder: PromptBuilder): void {
    const correction = correctionFor(error, this.established, builder);
    if (correction) {
      remember(this.context.model, correction);
      this.established = { ...this.established, ...correction };
    } else if (error instanceof ContextExceeded) {
      // The provider counts more tokens than we estimate, or its context is smaller than we were told.
      const maxHistoryTokens =
        Math.min(this.established.maxHistoryTokens, builder.history.tokens) / 2;
      if ((this.halvings += 1) > MAX_HALVINGS || maxHistoryTokens < LEAST_HISTORY_TOKENS)
        throw error;
      this.established = { ...this.established, maxHistoryTokens };
    } else if (error instanceof RequestRejected) {
      this.guessing?.guesses.shift();
      this.guessing ??= { refusal: error, guesses: guessesFor(builder) };
      if (this.guessing.guesses.length === 0) throw this.guessing.refusal;
    } else {
      throw error;
    }
  }

  /** The cause may lie in this session's own images or tools, so no other session is narrowed. */
  rememberGuess(): void {
    const { stepsAsText: _, ...guess } = this.guessing?.guesses[0] ?? {};
    if (Object.keys(guess).length > 0)
      remember(this.context.model, guess, this.context.turn.sessionId);
  }
}

/** Returns what the failure has revealed about the model, unless that was known already. */
function correctionFor(
  error: unknown,
  known: Capabilities,
  { history }: PromptBuilder,
): Partial<Capabilities> | undefined {
  if (error instanceof ContextExceeded) {
    const { contextTokens = Infinity } = error;
    return contextTokens < known.contextTokens ? { contextTokens } : undefined;
  }
  if (!(error instanceof RequestRejected)) return undefined;
  if (error.of === 'tools' && known.tools) return { tools: false };
  if (error.of === 'images' && history.images > 0 && known.maxImages > 0) return { maxImages: 0 };
  if (error.of === 'encrypted reasoning' && known.encryptedReasoning)
    return { encryptedReasoning: false };
  return undefined;
}

/** Tries each likely cause alone, and then all of them together. A refused request costs nothing. */
function guessesFor({ history, toolset }: PromptBuilder): Partial<Allowance>[] {
  const guesses: Partial<Allowance>[] = [
    // A step may lack this provider's state, or have a signature that a compaction has made invalid.
    ...(history.replaysSteps ? [{ stepsAsText: true }] : []),
    ...(history.images > 1 ? [{ maxImages: 1 }] : []),
    ...(history.images > 0 ? [{ maxImages: 0 }] : []),
    ...(toolset.hasForeignSchemas ? [{ foreignSchemas: false }] : []),
  ];
  const together = guesses.reduce((all, guess) => ({ ...all, ...guess }), {});
  return Object.keys(together).length > 1 ? [...guesses, together] : guesses;
}
