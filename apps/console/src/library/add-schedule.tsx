import { useState, type ReactNode } from 'react';
import type { Schemas } from 'throughline/client';
import { useAccount } from '../account/account';
import { MODES } from '../conversations/choices';
import { FormDialog } from '../parts/dialog';
import { Choice, Field, TextField } from '../parts/form';
import { TimeField } from '../parts/time';

const FREQUENCIES = [
  { value: 'once', label: 'Once' },
  { value: 'daily', label: 'Daily' },
  { value: 'weekdays', label: 'Weekdays' },
  { value: 'cron', label: 'By cron' },
] as const;

interface Draft {
  readonly prompt: string;
  readonly frequency: (typeof FREQUENCIES)[number]['value'];
  readonly at?: string;
  readonly time: string;
  readonly cron: string;
  readonly timeZone: string;
  readonly mode: Schemas['Schedule']['mode'];
}

export function AddSchedule(): ReactNode {
  const { can } = useAccount();
  const [draft, setDraft] = useState<Draft>(() => ({
    prompt: '',
    frequency: 'once',
    time: '09:00',
    cron: '0 9 * * MON',
    timeZone: Intl.DateTimeFormat().resolvedOptions().timeZone,
    mode: 'ask',
  }));
  const change = (changes: Partial<Draft>): void => setDraft({ ...draft, ...changes });
  const request = requestFor(draft);
  const bind = (name: 'time' | 'cron' | 'timeZone') => ({
    required: true,
    value: draft[name],
    onChange: (text: string) => change({ [name]: text }),
  });
  const isComplete = draft.prompt.trim() !== '' && (draft.frequency !== 'once' || draft.at);
  return (
    <FormDialog
      title="New schedule"
      verb="Schedule"
      perform={(client, once) => once(request, (keyed) => client.createSchedule(request, keyed))}
      disabled={!isComplete}
    >
      <Field
        label="Prompt"
        hint="It runs with this device's scopes, and stops if the device is revoked."
      >
        <textarea
          dir="auto"
          value={draft.prompt}
          onChange={({ target }) => change({ prompt: target.value })}
        />
      </Field>
      <Choice
        legend="When"
        options={FREQUENCIES}
        value={draft.frequency}
        onChange={(frequency) => change({ frequency })}
      />
      {draft.frequency === 'once' ? (
        <TimeField label="At" value={draft.at} onChange={(at) => change({ at })} />
      ) : (
        <div className="pair">
          {draft.frequency === 'cron' ? (
            <TextField
              label="Expression"
              hint="Minute, hour, day, month, weekday."
              {...bind('cron')}
            />
          ) : (
            <TextField label="Time" type="time" {...bind('time')} />
          )}
          <TextField label="Time zone" {...bind('timeZone')} />
        </div>
      )}
      {can('approval.resolve') && (
        <Choice
          legend="Mode"
          options={MODES}
          value={draft.mode}
          onChange={(mode) => change({ mode })}
        />
      )}
    </FormDialog>
  );
}

function requestFor(draft: Draft): Schemas['NewSchedule'] {
  const { prompt, mode, frequency, at, time, timeZone } = draft;
  if (frequency === 'once') return { prompt, mode, at };
  const [hour = 0, minute = 0] = time.split(':').map(Number);
  const days = frequency === 'daily' ? '*' : 'MON-FRI';
  const cron = frequency === 'cron' ? draft.cron : `${minute} ${hour} * * ${days}`;
  return { prompt, mode, cron, timeZone };
}
