import { z } from 'zod';
import { MAX_BODY_BYTES } from '#libs/contracts';
import type { JsonObject } from '#libs/platform/json';
import type { OutsideStep, ReportedUsage } from '#libs/sessions';
import { Conforms, Decimal, Described, Integer, Optional, Text } from '../http/fields';

const tokens = z.int().min(0).max(1_000_000_000);

export class Waiting {
  @Optional('How long the answer may be held back. 0 by default.')
  @Decimal(0, 25)
  waitSeconds?: number;
}

export class ClaimTerms extends Waiting {
  @Optional('How long the claim lasts unless it is renewed. 15 by default.')
  @Integer(1, 600)
  leaseSeconds?: number;
}

export class NewDraft {
  @Described("Where `text` begins in the step's text, in UTF-16 units.")
  @Integer(0, MAX_BODY_BYTES)
  offset!: number;

  @Text()
  text!: string;
}

export class NewStep {
  @Optional('The whole text, which replaces the drafts.')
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

  @Optional('A question: short for a last call of `conversation.ask_user`.')
  @Text({ minLength: 1 })
  ask?: string;

  @Optional('For the ledger. Without `cost`, the configured price of `model` counts.')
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
