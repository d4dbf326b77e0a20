import type { ReactNode } from 'react';
import { describeRepetition, type Schemas } from 'throughline/client';
import { useAccount } from '../account/account';
import { MODES } from '../conversations/choices';
import { FormDialog } from '../parts/dialog';
import { useDraft } from '../parts/drafts';
import { Choice, Field, TextField } from '../parts/form';
import { TimeField } from '../parts/time';

const FREQUENCIES = [
  { value: 'once', label: 'Once' },
  { value: 'daily', label: 'Daily' },
  { value: 'weekdays', label: 'Weekdays' },
  { value: 'cron', label: 'By cron' },
] as const;

interface Fields {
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
  const ownZone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const draft = useDraft<Fields>('schedule', {
    prompt: '',
    frequency: 'once',
    time: '09:00',
    cron: '0 9 * * MON',
    timeZone: ownZone,
    mode: 'ask',
  });
  const { fields, change } = draft;
  const request = requestFor(fields);
  const bind = (name: 'time' | 'cron' | 'timeZone') => ({
    required: true,
    value: fields[name],
    onChange: (text: string) => change({ [name]: text }),
  });
  const isComplete = fields.prompt.trim() !== '' && (fields.frequency !== 'once' || fields.at);
  return (
    <FormDialog
      title="New schedule"
      verb="Schedule"
      draft={draft}
      perform={(client, once) => once(request, (keyed) => client.createSchedule(request, keyed))}
      disabled={!isComplete}
    >
      <Field
        label="Prompt"
        hint="It runs with this device's scopes, and stops if the device is revoked."
      >
        <textarea
          dir="auto"
          value={fields.prompt}
          onChange={({ target }) => change({ prompt: target.value })}
        />
      </Field>
      <Choice
        legend="When"
        options={FREQUENCIES}
        value={fields.frequency}
        onChange={(frequency) => change({ frequency })}
      />
      {fields.frequency === 'once' ? (
        <TimeField label="At" value={fields.at} onChange={(at) => change({ at })} />
      ) : (
        <div className="pair">
          {fields.frequency === 'cron' ? (
            <TextField
              label="Expression"
              hint={
                <>
                  Minute, hour, day, month, weekday.
                  <br />
                  {describeRepetition({ cron: fields.cron, timeZone: ownZone })}
                </>
              }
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
          value={fields.mode}
          onChange={(mode) => change({ mode })}
        />
      )}
    </FormDialog>
  );
}

function requestFor(fields: Fields): Schemas['NewSchedule'] {
  const { prompt, mode, frequency, at, time, timeZone } = fields;
  if (frequency === 'once') return { prompt, mode, at };
  const [hour = 0, minute = 0] = time.split(':').map(Number);
  const days = frequency === 'daily' ? '*' : 'MON-FRI';
  const cron = frequency === 'cron' ? fields.cron : `${minute} ${hour} * * ${days}`;
  return { prompt, mode, cron, timeZone };
}
