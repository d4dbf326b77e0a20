import { ChevronLeft, ChevronRight, ScrollText } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Link } from 'wouter';
import { useAction } from '../parts/actions';
import { ActionButton } from '../parts/form';
import { Facts, Section } from '../parts/page';
import { Empty, Loading, Problem } from '../parts/states';
import { exactTime } from '../parts/time';
import { Value } from '../parts/value';
import { Explanation } from './explanation';
import { Filters, type FilterProps } from './filters';
import { lanesOf, type Lane } from './lanes';
import { useLog, type StoredEvent } from './log';
import { NamesIn, useName } from './names';
import { PastState } from './past-state';
import { Timeline } from './timeline';

const DRAWN_EVENTS = 200;

export function Events({ filter, onChange }: FilterProps): ReactNode {
  const { events, cursor, error, readEarlier } = useLog(filter);
  const reading = useAction(readEarlier);
  const earlier = cursor !== null && (
    <ActionButton className="quiet" action={reading}>
      Load earlier events
    </ActionButton>
  );
  return (
    <>
      <Filters filter={filter} onChange={onChange} />
      {filter.deviceId && <Link href={`/audit/${filter.deviceId}`}>See what this device did</Link>}
      <Problem error={error ?? reading.error} retry={() => onChange({ ...filter })} />
      {events ? (
        <Explorer
          events={events}
          earlier={earlier}
          onLane={({ kind, id }) => onChange({ ...filter, [`${kind}Id`]: id })}
        />
      ) : (
        !error && <Loading />
      )}
    </>
  );
}

interface ExplorerProps {
  readonly events: readonly StoredEvent[];
  /** This button loads earlier events. It is false if there are none. */
  readonly earlier: ReactNode;
  readonly onLane: (lane: Lane) => void;
}

function Explorer({ events, earlier, onLane }: ExplorerProps): ReactNode {
  // The selection starts at the newest event and stays there, so that new events do not move it.
  const [chosenId, setChosenId] = useState(events.at(-1)?.id);
  const index = Math.max(
    events.findIndex(({ id }) => id === chosenId),
    0,
  );
  const [start, setStart] = useState(Math.max(events.length - DRAWN_EVENTS * 0.75, 0));
  if (index < start || index >= start + DRAWN_EVENTS)
    setStart(Math.max(index - DRAWN_EVENTS / 2, 0));
  const chosen = events[index];
  if (!chosen)
    return (
      <Empty title="No events" Icon={ScrollText}>
        No event matches these filters.
      </Empty>
    );

  const drawn = events.slice(start, start + DRAWN_EVENTS);
  const move = (to: number): void => setChosenId((events[to] ?? chosen).id);
  const callId = 'callId' in chosen.data ? chosen.data.callId : undefined;
  return (
    <>
      <Section
        title="Timeline"
        actions={
          <>
            {earlier}
            <small>
              Event {(index + 1).toLocaleString()} of {earlier && 'the last '}
              {events.length.toLocaleString()}
            </small>
          </>
        }
      >
        <Timeline
          events={drawn}
          chosen={chosen}
          onChoose={({ id }) => setChosenId(id)}
          onLane={onLane}
        />
        <div className="row">
          <button className="icon" aria-label="Earlier event" onClick={() => move(index - 1)}>
            <ChevronLeft />
          </button>
          <input
            type="range"
            className="grow"
            aria-label="Event"
            aria-valuetext={`${chosen.type}, ${exactTime(chosen.at)}`}
            max={events.length - 1}
            value={index}
            onChange={({ target }) => move(target.valueAsNumber)}
          />
          <button className="icon" aria-label="Later event" onClick={() => move(index + 1)}>
            <ChevronRight />
          </button>
        </div>
      </Section>
      <div className="panels">
        <Event of={chosen} />
        <div className="stack">
          {callId && (
            <Section title="How this call came about">
              <Explanation callId={callId} />
            </Section>
          )}
          <PastState key={chosen.id} event={chosen} lanes={lanesOf(drawn)} />
        </div>
      </div>
    </>
  );
}

function Event({ of }: { of: StoredEvent }): ReactNode {
  const { id, type, at, stream, revision, actor, hash, data } = of;
  const writer = useName(actor ?? { kind: '', id: '' });
  return (
    <Section title={type}>
      <Facts
        of={{
          At: exactTime(at),
          By:
            actor && (actor.kind === 'worker' ? 'The core' : <bdi title={actor.id}>{writer}</bdi>),
          Stream: <code>{stream}</code>,
          Revision: revision,
          Hash: <code>{hash}</code>,
        }}
      />
      <Value key={id} of={data} />
      <NamesIn text={JSON.stringify([stream, actor, data])} />
    </Section>
  );
}
