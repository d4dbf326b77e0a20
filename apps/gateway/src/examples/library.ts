import type {
  ArtifactView,
  BudgetView,
  MemoryView,
  Occurrence,
  Passage,
  ScheduleView,
  UsageView,
} from '#libs/contracts';
import { SCOPES } from './devices';
import { AT, BY_KEY, DIGEST, IDS } from './ids';

export const FILE_TEXT = 'The rent is due on the first of each month.';

export const ARTIFACT: ArtifactView = {
  id: IDS.artifacts,
  name: 'lease.txt',
  mediaType: 'text/plain',
  bytes: FILE_TEXT.length,
  sha256: DIGEST,
  trust: 'EXTERNAL_UNTRUSTED',
  origin: BY_KEY,
  sessionId: null,
  storedAt: AT,
};

const note = {
  id: IDS.memories,
  kind: 'note',
  title: null,
  extractedFrom: null,
  trust: 'USER',
  origin: BY_KEY,
  sessionId: null,
  storedAt: AT,
  text: FILE_TEXT,
} as const;

export const MEMORY: MemoryView = { ...note, length: FILE_TEXT.length };
export const PASSAGE: Passage = { ...note, heading: null, line: 1, score: 0.29 };

export const PLAN = { prompt: 'Brief me on the day.', cron: '30 7 * * MON-FRI', timeZone: 'UTC' };

export const SCHEDULE: ScheduleView = {
  id: IDS.schedules,
  title: PLAN.prompt,
  ...PLAN,
  trust: 'USER',
  at: null,
  agent: 'default',
  mode: 'ask',
  onDeviceOffline: 'wait',
  createdBy: BY_KEY,
  scopes: SCOPES,
  sessionId: null,
  status: 'active',
  orphaned: false,
  nextAt: '2030-02-01T07:30:00.000Z',
  createdAt: AT,
};

export const BUDGET: BudgetView = {
  principalId: IDS.principals,
  day: '2030-01-31',
  dailyTokens: 1_000_000,
  dailyCost: null,
  spentTokens: 1250,
  spentCost: 0.004,
};

export const OCCURRENCE: Occurrence = {
  id: '84d2f6a0c3e7195b8a4d0f62',
  dueAt: '2030-02-01T07:30:00.000Z',
  outcome: 'fired',
  count: 1,
  reason: null,
  sessionId: IDS.sessions,
  runId: IDS.runs,
  runStatus: 'COMPLETED',
};

export const USAGE: UsageView = {
  day: BUDGET.day,
  model: 'own/small',
  requests: 1,
  inputTokens: 1200,
  cachedInputTokens: 0,
  outputTokens: 50,
  cost: 0.004,
};
