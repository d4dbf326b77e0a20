import { z } from 'zod';
import { Message } from '../events/transcript';
import { ENGINES, MODES, OFFLINE_CHOICES } from '../vocabulary/enumerations';
import { Attachment } from './artifacts';
import { ToolView } from './devices';
import { Recollection } from './memories';
import { CallView } from './runs';
import { id, instant, list, trust, view } from './view';

const names = list(z.string());

export const AgentView = view('Agent', {
  name: z.string(),
  version: z.int(),
  publishedAt: instant,
  engine: z
    .enum(ENGINES)
    .describe(
      'The steps come from the message alone (`direct`), from a model, or from a program of your own (`worker`).',
    ),
  model: z.string().optional(),
  instructions: z.string().optional(),
  tools: names
    .optional()
    .describe('It may use the tools that match these patterns, or by default all.'),
  clearance: z.object({ level: z.string().optional(), compartments: names }).optional(),
  delegates: names.optional().describe('These agents keep their own tools in its child runs.'),
  mode: z.enum(MODES).optional(),
  onDeviceOffline: z.enum(OFFLINE_CHOICES).optional(),
  limits: z
    .object({ stepsPerRun: z.int().optional(), toolCallsPerRun: z.int().optional() })
    .optional(),
});
export type AgentView = z.infer<typeof AgentView>;

export const HistoryEntry = view('HistoryEntry', {
  id: id.describe('The entry has the id of its message, or else of its first call.'),
  revision: z.int(),
  runId: id.nullable().describe('A note or an inherited message has no run.'),
  role: z.enum(['user', 'assistant']),
  content: z.string(),
  trust: trust.nullable().describe('A step without text has no label.'),
  attachments: list(Attachment).optional(),
  stopped: Message.shape.stopped,
  memories: list(Recollection).optional(),
  calls: z
    .array(CallView)
    .describe('The assistant proposed these calls in this step. Each has its result.'),
});
export type HistoryEntry = z.infer<typeof HistoryEntry>;

export const ClaimView = view('Claim', {
  id,
  runId: id,
  sessionId: id,
  principalId: id,
  leaseSeconds: z.int().describe('The claim lapses after this long, unless it is renewed.'),
  agent: AgentView,
  tools: list(ToolView),
  message: Message.pick({ content: true, trust: true, attachments: true }).describe(
    'This message began the run. Any that have steered it since are joined on, after a blank line.',
  ),
  calls: z.array(CallView).describe('The run has made these calls so far.'),
});
export type ClaimView = z.infer<typeof ClaimView>;

export const ClaimOffer = view('ClaimOffer', {
  claim: ClaimView.nullable().describe('This is null if no run needed a step in time.'),
});
