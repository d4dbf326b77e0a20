import type { Failure, ProviderState } from '#libs/contracts';
import { coreResult, type Step } from '#libs/engine';
import type { Model } from '#libs/settings';
import { Fallbacks } from './fallbacks';
import { PromptBuilder } from './prompt-builder';
import { capabilitiesOf } from './providers/capabilities';
import type { Reply } from './providers/reply';
import { request } from './providers/request';
import { providerIdOf } from './providers/sdk';
import { AgentFailure, type AgentInstructions, type StepContext } from './turn';

const CALL_CUT_OFF = coreResult(
  'failed',
  'model.cut_off',
  'Your reply reached the length limit within these arguments, so the call was not made. Write less, or in several calls.',
);

/** These marks are appended to the reply, because a reader of the messages alone cannot see that the run failed. */
const MARKS = {
  'cut off': "\n\n[The reply was cut off at the model's length limit.]",
  refused: '\n\n[The model refused to go on.]',
};

/** Gets one reply from the model. The reply only proposes calls, and runs none. */
export async function modelStep(
  context: StepContext,
  agent: AgentInstructions,
): Promise<Step & { messageId: string }> {
  const fallbacks = new Fallbacks(context, await capabilitiesOf(context));
  for (;;) {
    const { allowance } = fallbacks;
    const builder = new PromptBuilder(context, agent, allowance);
    try {
      const reply = await request(context, {
        purpose: 'reply',
        prompt: await builder.prompt(),
        tools: builder.toolset.functions,
        encryptedReasoning: allowance.encryptedReasoning,
        onAccepted: () => builder.warn(),
      });
      fallbacks.rememberGuess();
      const { messageId } = reply.draft ?? context.turn.draft();
      return { messageId, ...stepOf(reply, builder, context.model) };
    } catch (error) {
      fallbacks.narrowAfter(error, builder);
    }
  }
}

function stepOf(reply: Reply, { toolset, history }: PromptBuilder, model: Model): Step {
  const { text, calls, ending = 'whole' } = reply;
  // A model whose call was cut off gets one chance to write less.
  const mayWriteLess = ending === 'cut off' && calls.length > 0 && !history.endsInCutCall;
  if (ending !== 'whole' && !mayWriteLess) {
    const failure = failureOf(reply, model);
    if (text.trim() === '') throw new AgentFailure(failure.code, failure.detail);
    return { text: text + MARKS[ending], proposals: [], failure };
  }
  const proposals = calls.map(({ toolName, input }) => toolset.proposalOf(toolName, input));
  const results = proposals.map((proposal) => toolset.resultOf(proposal));
  const providerState = stateOf(reply, model, history.replaysFrom);
  if (mayWriteLess) results.splice(-1, 1, CALL_CUT_OFF);
  return { text, proposals, results, providerState };
}

function failureOf({ ending, reason = '' }: Reply, { name }: Model): Failure {
  if (ending === 'cut off') {
    const detail = `The reply reached the length limit of ${name}. Ask for less at a time, or raise its outputTokens or its context.`;
    return { code: 'model.cut_off', detail };
  }
  const why = reason === 'refusal' || !reason ? '' : ` Its provider says: ${reason.slice(0, 1000)}`;
  const detail = `The model refused to answer, so this request is left out of its later prompts.${why}`;
  return { code: 'model.refused', detail };
}

function stateOf(reply: Reply, model: Model, replaysFrom: number): ProviderState | undefined {
  const { parts, fields } = reply.state;
  const isNeeded = fields ?? parts.some((part) => part.fields ?? part.type === 'reasoning');
  return isNeeded || replaysFrom > 0
    ? { provider: providerIdOf(model), parts, ...(fields && { fields }), replaysFrom }
    : undefined;
}
