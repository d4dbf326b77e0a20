import { z } from 'zod';

const DAY = 86_400;
const MIB = 1024 * 1024;

const limit = (usual: number, meaning: string, most = 1_000_000_000) =>
  z.int().min(1).max(most).default(usual).describe(meaning);

/** Node's timers overflow after some weeks, so a limit that sets one is capped at a day. */
const timer = (usual: number, meaning: string) => limit(usual, meaning, DAY);

export const limitsSection = z.strictObject({
  approvalTtlSeconds: limit(DAY, 'An approval expires into a denial after this time.'),
  enrollmentTtlSeconds: limit(600, 'An enrolment code is valid for this time.'),
  pairingTtlSeconds: limit(600, 'A code for `/pair` is valid for this time.'),
  handOffTtlSeconds: limit(DAY, 'A run waits this long for an offline device.'),
  callTimeoutSeconds: timer(300, 'A call may take this long, unless its tool sets a timeout.'),
  linkGraceSeconds: timer(30, 'A call in flight survives the loss of its link for this time.'),
  linkPingSeconds: timer(15, 'A link is pinged this often, and dropped after one silent interval.'),
  leaseSeconds: limit(
    5,
    "Other nodes take over a silent node's work after this time, and look for due work five times as often.",
    5,
  ),
  modelSilenceSeconds: timer(
    300,
    'An attempt fails if the model sends nothing, not even a ping, for this time.',
  ),
  modelAttempts: limit(4, 'A request to a model is tried at most this many times.'),
  modelRetryAfterSeconds: timer(60, "A model's `Retry-After` is honoured up to this time."),
  workerWaitSeconds: limit(3600, 'A step waits this long for your own agent to claim it.'),
  stepsPerRun: limit(50, 'A run may take this many steps, unless its agent sets a limit.'),
  toolCallsPerRun: limit(256, 'A run may make this many calls, unless its agent sets a limit.'),
  delegationDepth: limit(3, 'Child runs may be nested this deep.'),
  sealIntervalSeconds: limit(30, 'Streams with new events are sealed this often.'),
  chatIdleSeconds: limit(DAY, 'A chat begins a new session after this much idle time.'),
  chatMessagesPerMinute: limit(30, 'Each paired sender may write this many messages.'),
  artifactBytes: limit(100 * MIB, 'An upload may be this large.'),
  promptOutputBytes: limit(
    32 * 1024,
    'A larger output of a tool becomes an artifact, and the model gets an excerpt.',
  ),
  toolRefreshesPerMinute: limit(6, 'Each session may refresh its tools this often.'),
  failedSignInsPerMinute: limit(
    100,
    'Each address may send this many wrong codes, recovery proofs and tokens.',
  ),
  requestsPerMinute: limit(30_000, 'Each principal may make this many requests to one node.'),
  streamsPerPrincipal: limit(
    1000,
    'Each principal may have this many event streams open on one node.',
  ),
  linksPerPrincipal: limit(200, 'Each principal may have this many devices linked to one node.'),
  streamBufferBytes: limit(
    4 * MIB,
    "A stream's reader is dropped when it leaves more than this unread.",
  ),
});

/* eslint-disable @typescript-eslint/no-unsafe-declaration-merging, @typescript-eslint/no-empty-object-type -- Nest injects by class, and the schema supplies the fields. */
export interface Limits extends Readonly<z.infer<typeof limitsSection>> {}
export class Limits {
  constructor(given: Partial<Limits> = {}) {
    Object.assign(this, limitsSection.parse(given));
  }
}
/* eslint-enable */

export const budgetFields = {
  dailyTokens: z.int().min(0).nullable().optional(),
  dailyCost: z.number().min(0).max(1_000_000_000).nullable().optional(),
};

/** A budget caps what a principal's runs use in a day. Null means no limit. */
export type Budget = z.infer<z.ZodObject<typeof budgetFields>>;

export const budgetSection = z.strictObject({
  dailyTokens: budgetFields.dailyTokens.describe(
    'The tokens per UTC day, counting input (cached or not) and output.',
  ),
  dailyCost: budgetFields.dailyCost.describe(
    'The cost per UTC day, in the currency of the prices.',
  ),
});
