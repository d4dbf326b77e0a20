import { z } from 'zod';
import { MAX_BODY_BYTES } from '#libs/contracts';
import type { JsonObject } from '#libs/platform/json';
import type { OutsideStep, ReportedUsage } from '#libs/sessions';
import { Conforms, Decimal, Described, Integer, Optional, Text } from '../http/fields';

const tokens = z.int().min(0).max(1_000_000_000);

export class Waiting {
  @Optional('The answer may be held back this long. The default is 0.')
  @Decimal(0, 25)
  waitSeconds?: number;
}

export class ClaimTerms extends Waiting {
  @Optional('The claim lasts this long unless it is renewed. The default is 15.')
  @Integer(1, 600)
  leaseSeconds?: number;
}

export class NewDraft {
  @Described("`text` begins here in the step's text, in UTF-16 units.")
  @Integer(0, MAX_BODY_BYTES)
  offset!: number;

  @Text()
  text!: string;
}

export class NewStep {
  @Optional('The whole text replaces the drafts.')
  @Text()
  text?: string;

  @Optional('With neither these nor `ask`, the step finishes the run.')
  @Conforms(
    z.array(
      z.strictObject({
        tool: z.string().max(300),
        arguments: z.record(z.string(), z.unknown()).optional(),
      }),
    ),
  )
  calls?: { tool: string; arguments?: JsonObject }[];

  @Optional('This question stands for a last call of `conversation.ask_user`.')
  @Text({ minLength: 1 })
  ask?: string;

  @Optional('The ledger records this. Without `cost`, the configured price of `model` counts.')
  @Conforms(
    z
      .strictObject({
        model: z
          .string()
          .regex(/^[\x20-\x7e]{1,200}$/, "must be a model's name")
          .optional(),
        inputTokens: tokens,
        cachedInputTokens: tokens.optional(),
        outputTokens: tokens,
        cost: z.number().min(0).max(1_000_000).optional(),
      })
      .refine((it) => (it.cachedInputTokens ?? 0) <= it.inputTokens, {
        path: ['cachedInputTokens'],
        error: 'must be a part of inputTokens',
      }),
  )
  usage?: ReportedUsage;

  get step(): OutsideStep {
    const { text, ask, usage } = this;
    return { text, ask, usage, calls: this.calls?.map((call) => ({ arguments: {}, ...call })) };
  }
}

export class StepFailure {
  @Described('The user sees it.')
  @Text({ minLength: 1, maxLength: 4000 })
  detail!: string;
}
