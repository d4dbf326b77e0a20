import { Table, type Projection } from '#libs/eventing';
import { digestOf } from '#libs/platform/json';
import { ledgers } from '#libs/sessions';

interface UsageRow {
  id: string;
  principalId: string;
  day: string;
  agent: string;
  deviceId: string | null;
  model: string | null;
  requests: number;
  inputTokens: number;
  cachedInputTokens: number;
  outputTokens: number;
  costMicros: number;
}

export const usageTable = new Table<UsageRow>(
  'usage',
  {
    id: 'text',
    principalId: 'text',
    day: 'text',
    agent: 'text',
    deviceId: 'text',
    model: 'text',
    requests: 'float8',
    inputTokens: 'float8',
    cachedInputTokens: 'float8',
    outputTokens: 'float8',
    costMicros: 'float8',
  },
  ['(principal_id, day)'],
);

export const usageProjection: Projection<UsageRow> = {
  table: usageTable,
  version: 1,
  changeFor(envelope) {
    const event = ledgers.events.read(envelope);
    if (event?.type !== 'usage.recorded') return undefined;
    const { data } = event;
    const { principalId, day, agent, model, submitter } = data;
    const deviceId = submitter.kind === 'device' ? submitter.id : null;
    const key = { principalId, day, agent: agent.name, deviceId, model };
    const id = digestOf(key);
    return {
      group: id,
      apply: ([row]) => [
        {
          id,
          ...key,
          requests: (row?.requests ?? 0) + 1,
          inputTokens: (row?.inputTokens ?? 0) + data.inputTokens,
          cachedInputTokens: (row?.cachedInputTokens ?? 0) + data.cachedInputTokens,
          outputTokens: (row?.outputTokens ?? 0) + data.outputTokens,
          costMicros: (row?.costMicros ?? 0) + data.costMicros,
        },
      ],
    };
  },
};
