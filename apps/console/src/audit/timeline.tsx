import { MessagesSquare, MonitorSmartphone, Server } from 'lucide-react';
import { useLayoutEffect, useRef, type ReactNode } from 'react';
import { deviceLaneOf, laneOf, lanesOf, useLaneName, type Lane } from './lanes';
import type { StoredEvent } from './log';

const ROW = 34;
const AXIS = 26;
const STEP = 15;
const LABEL_WIDTH = 120;
const ICONS = { device: MonitorSmartphone, session: MessagesSquare, core: Server };
const clock = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium' });

interface Props {
  readonly events: readonly StoredEvent[];
  readonly chosen: StoredEvent;
  readonly onChoose: (event: StoredEvent) => void;
  readonly onLane: (lane: Lane) => void;
}

/** The timeline serves pointer users. Keyboard users move through the same events with the slider. */
export function Timeline({ events, chosen, onChoose, onLane }: Props): ReactNode {
  const lanes = lanesOf(events);
  const marks = layOut(events);
  const width = (marks.at(-1)?.x ?? 0) + LABEL_WIDTH / 2 + STEP;
  const height = AXIS + lanes.length * ROW;
  const yOf = (lane: Lane): number =>
    AXIS + (lanes.findIndex(({ id }) => id === lane.id) + 0.5) * ROW;
  const track = useRef<HTMLDivElement>(null);
  const chosenX = marks.find(({ event }) => event.id === chosen.id)?.x ?? 0;
  useLayoutEffect(() => {
    const { scrollLeft = 0, clientWidth = 0 } = track.current ?? {};
    if (chosenX < scrollLeft + STEP || chosenX > scrollLeft + clientWidth - STEP)
      track.current?.scrollTo({ left: chosenX - clientWidth / 2 });
  }, [chosenX]);
  const chosenY = yOf(laneOf(chosen));
  useLayoutEffect(() => {
    const frame = track.current?.parentElement;
    const { scrollTop = 0, clientHeight = 0 } = frame ?? {};
    if (chosenY < scrollTop + ROW || chosenY > scrollTop + clientHeight - ROW)
      frame?.scrollTo({ top: chosenY - clientHeight / 2 });
  }, [chosenY]);

  return (
    <div className="row timeline">
      <ul aria-label="Lanes">
        {lanes.map((lane) => (
          <LaneLabel key={lane.id} lane={lane} onClick={() => onLane(lane)} />
        ))}
      </ul>
      <div
        ref={track}
        className="track"
        tabIndex={0}
        role="img"
        aria-label="The events in their lanes"
      >
        <svg width={width} height={height}>
          {lanes.map((lane) => (
            <line key={lane.id} className="lane" x2="100%" y1={yOf(lane)} y2={yOf(lane)} />
          ))}
          <rect
            className="cursor"
            x={chosenX - STEP / 2}
            y={AXIS}
            width={STEP}
            height={height - AXIS}
            rx={STEP / 2}
          />
          {marks.map(({ event, x, isLabelled }) => {
            const [y, deviceLane] = [yOf(laneOf(event)), deviceLaneOf(event)];
            return (
              <g key={event.id} className={`mark ${toneOf(event)}`} onClick={() => onChoose(event)}>
                <title>{event.type}</title>
                {isLabelled && (
                  <text x={x - 4} y={AXIS - 10}>
                    {clock.format(new Date(event.at))}
                  </text>
                )}
                <rect x={x - STEP / 2} width={STEP} height={height} />
                {deviceLane && <line x1={x} x2={x} y1={y} y2={yOf(deviceLane)} />}
                {deviceLane && <circle className="hollow" cx={x} cy={yOf(deviceLane)} r={3.5} />}
                <circle cx={x} cy={y} r={5} />
              </g>
            );
          })}
        </svg>
      </div>
    </div>
  );
}

function LaneLabel({ lane, onClick }: { lane: Lane; onClick: () => void }): ReactNode {
  const name = useLaneName(lane);
  const Icon = ICONS[lane.kind];
  const label = (
    <>
      <Icon /> <bdi className="clipped">{name}</bdi>
    </>
  );
  return (
    <li>
      {lane.kind === 'core' ? (
        label
      ) : (
        <button title={`Show only ${name}`} onClick={onClick}>
          {label}
        </button>
      )}
    </li>
  );
}

/** Gaps are scaled logarithmically, so that a night and a millisecond both fit. */
function layOut(events: Props['events']): { event: StoredEvent; x: number; isLabelled: boolean }[] {
  let [x, labelledX] = [0, -Infinity];
  return events.map((event, index) => {
    const pauseMs = Date.parse(event.at) - Date.parse(events[index - 1]?.at ?? event.at);
    x += STEP + Math.round(12 * Math.log10(1 + Math.max(pauseMs, 0) / 200));
    const isLabelled = x - labelledX >= LABEL_WIDTH;
    if (isLabelled) labelledX = x;
    return { event, x, isLabelled };
  });
}

function toneOf({ type, data }: StoredEvent): string {
  if (
    /failed|revoked|voided/.test(type) ||
    ('findingCount' in data && data.findingCount > 0) ||
    ('verdict' in data && data.verdict === 'deny') ||
    ('status' in data && data.status === 'denied') ||
    ('outcome' in data && data.outcome !== 'succeeded')
  )
    return 'bad';
  if (/^(approval|question)\./.test(type)) return 'warn';
  return /^(message|tool)\.|\.attached/.test(type) ? 'good' : 'plain';
}
