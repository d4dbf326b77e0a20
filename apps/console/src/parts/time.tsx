import { useEffect, useState, type ReactNode } from 'react';
import { Field } from './form';

const TICK_MS = 10_000;
const relative = new Intl.RelativeTimeFormat('en');
const clock = new Intl.DateTimeFormat(undefined, { timeStyle: 'short' });
const dated = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });
const exact = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'medium' });

export function useNow(): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const ticking = setInterval(() => setNow(Date.now()), TICK_MS);
    return () => clearInterval(ticking);
  }, []);
  return now;
}

export function exactTime(at: string): string {
  return exact.format(new Date(at));
}

export function Time({ at }: { at: string }): ReactNode {
  const [today] = useState(() => new Date().toDateString());
  const date = new Date(at);
  return (
    <time dateTime={at} title={exactTime(at)}>
      {(date.toDateString() === today ? clock : dated).format(date)}
    </time>
  );
}

export function FromNow({ at }: { at: string }): ReactNode {
  return (
    <time dateTime={at} title={exactTime(at)}>
      {inWords((Date.parse(at) - useNow()) / 60_000)}
    </time>
  );
}

function inWords(minutes: number): string {
  const hours = minutes / 60;
  if (Math.abs(minutes) < 1) return 'just now';
  if (Math.abs(hours) < 1) return relative.format(Math.round(minutes), 'minute');
  if (Math.abs(hours) < 48) return relative.format(Math.round(hours), 'hour');
  return relative.format(Math.round(hours / 24), 'day');
}

export function Deadline({ at }: { at: string }): ReactNode {
  const isNear = Date.parse(at) - useNow() < 60_000;
  return (
    <>
      {isNear ? 'within a minute' : <FromNow at={at} />} (<Time at={at} />)
    </>
  );
}

interface TimeFieldProps {
  readonly label: string;
  readonly value: string | undefined;
  readonly onChange: (at: string | undefined) => void;
}

/** The field shows local time, and reports its value in UTC. */
export function TimeField({ label, value, onChange }: TimeFieldProps): ReactNode {
  const local =
    value &&
    new Date(Date.parse(value) - new Date(value).getTimezoneOffset() * 60_000)
      .toISOString()
      .slice(0, 19);
  // The input is uncontrolled, because a half-typed time has no value and would be wiped.
  return (
    <Field label={label}>
      <input
        type="datetime-local"
        step={1}
        max="9999-12-31T00:00"
        defaultValue={local}
        onChange={({ target }) =>
          onChange(target.value ? new Date(target.value).toISOString() : undefined)
        }
      />
    </Field>
  );
}
