import './audit.css';
import { ChevronLeft, ChevronRight, ScrollText } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Origin } from '../parts/origin';
import { Facts, Page, Section } from '../parts/page';
import { Empty, Loading, Problem } from '../parts/states';
import { exactTime } from '../parts/time';
import { Value } from '../parts/value';
import { counted } from '../parts/visible';
import { Explanation } from './explanation';
import { Filters } from './filters';
import { lanesOf, type Lane } from './lanes';
import { MAX_EVENTS, useLog, type Filter, type StoredEvent } from './log';
import { PastState } from './past-state';
import { Seals } from './seals';
import { Timeline } from './timeline';

const DAY_MS = 86_400_000;
const DRAWN_EVENTS = 200;

export function Audit(): ReactNode {
  const [filter, setFilter] = useState<Filter>(() => ({
    since: new Date(Math.floor(Date.now() / 60_000) * 60_000 - DAY_MS).toISOString(),
  }));
  const { events, total, error } = useLog(filter);
  return (
    <Page title="Audit" actions={<Seals />} isWide>
      <Filters filter={filter} onChange={setFilter} />
      <Problem error={error} retry={() => setFilter({ ...filter })} />
      {events ? (
        <Explorer
          events={events}
          total={total}
          onLane={({ kind, id }) => setFilter({ ...filter, [`${kind}Id`]: id })}
        />
      ) : (
        !error && (
          <>
            <Loading />
            {total > MAX_EVENTS && (
              <small>
                {counted(total, 'event')} read so far. A later “From” time loads faster.
              </small>
            )}
          </>
        )
      )}
    </Page>
  );
}

interface ExplorerProps {
  readonly events: readonly StoredEvent[];
  readonly total: number;
  readonly onLane: (lane: Lane) => void;
}

function Explorer({ events, total, onLane }: ExplorerProps): ReactNode {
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
          <small>
            Event {(index + 1).toLocaleString()} of {total > MAX_EVENTS && 'the last '}
            {events.length.toLocaleString()}
          </small>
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
  return (
    <Section title={type}>
      <Facts
        of={{
          At: exactTime(at),
          By: actor && (actor.kind === 'worker' ? 'The core' : <Origin id={actor.id} />),
          Stream: <code>{stream}</code>,
          Revision: revision,
          Hash: <code>{hash}</code>,
        }}
      />
      <Value key={id} of={data} />
    </Section>
  );
}
