import { CalendarClock, Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { describeOccurrence, describeRepetition, type Schemas } from 'throughline/client';
import { Link } from 'wouter';
import { useAccount } from '../account/account';
import { useAction } from '../parts/actions';
import { Confirm, Dialog, DialogButton } from '../parts/dialog';
import { ActionButton } from '../parts/form';
import { Speaker } from '../parts/origin';
import { Facts, Section } from '../parts/page';
import { usePages } from '../parts/queries';
import { Badge, Empty, List, Notice, Problem } from '../parts/states';
import { Deadline, Time } from '../parts/time';
import { visible } from '../parts/visible';
import { AddSchedule } from './add-schedule';

const STATUSES = {
  active: ['good', 'Active'],
  paused: ['warn', 'Paused'],
  finished: ['plain', 'Finished'],
  stopped: ['warn', 'Paused'],
} as const;

const RUN_STATUSES = {
  QUEUED: ['plain', 'Queued'],
  RUNNING: ['plain', 'Running'],
  WAITING_FOR_APPROVAL: ['warn', 'Waiting'],
  WAITING_FOR_USER: ['warn', 'Waiting'],
  COMPLETED: ['good', 'Completed'],
  FAILED: ['bad', 'Failed'],
  CANCELLED: ['plain', 'Cancelled'],
} as const;

export function Schedules(): ReactNode {
  const { can } = useAccount();
  // Deleting a conversation removes a last run, and that is not announced for its schedule.
  const all = usePages('/v1/schedules', { staleTime: 0 });
  return (
    <>
      {can('run.write') && can('session.write') && (
        <div className="actions">
          <DialogButton dialog={<AddSchedule />}>
            <Plus /> New schedule
          </DialogButton>
        </div>
      )}
      <List
        query={all}
        empty={
          <Empty title="No schedules yet" Icon={CalendarClock}>
            A schedule runs a prompt once or repeatedly, and notifies you of the answer.
          </Empty>
        }
      >
        {(schedule) => <Card key={schedule.id} schedule={schedule} />}
      </List>
    </>
  );
}

function Card({ schedule }: { schedule: Schemas['ScheduleReport'] }): ReactNode {
  const { id, title, prompt, status, at, cron, nextAt, lastRun, agent, mode } = schedule;
  const transition = status === 'active' ? 'pause' : 'resume';
  const toggle = useAction((client) =>
    client.request('post', `/v1/schedules/{id}/${transition}`, { id }),
  );
  const confirmDeletion = (
    <Confirm
      title="Delete this schedule?"
      verb="Delete"
      perform={(client) => client.request('delete', '/v1/schedules/{id}', { id })}
    >
      <p>Its prompt and history are erased. The conversations that it opened stay.</p>
    </Confirm>
  );
  const [tone, label] = STATUSES[status];
  return (
    <Section title={visible(title)} actions={<Badge tone={tone}>{label}</Badge>}>
      {prompt !== title && (
        <p className="verbatim" dir="auto">
          {prompt}
        </p>
      )}
      <Facts
        of={{
          Once: at && !nextAt && <Time at={at} />,
          Repeats: cron && <span title={cron}>{describeRepetition({ ...schedule, cron })}</span>,
          Next: nextAt && <Deadline at={nextAt} />,
          'Last run': lastRun && <LastRun of={lastRun} />,
          Agent: `${agent}, in mode ${mode}`,
          'Runs as': <Speaker of={schedule.createdBy} />,
        }}
      />
      {lastRun?.failure && (
        <Notice tone="bad">The last run failed. {visible(lastRun.failure.detail)}</Notice>
      )}
      {schedule.orphaned && (
        <p>
          The key or device that it ran as has signed out or was revoked. Read the prompt before you
          resume it, since it then runs as this device.
        </p>
      )}
      <Problem error={toggle.error} />
      <div className="actions">
        <DialogButton dialog={<History id={id} />}>History</DialogButton>
        {status !== 'finished' && (
          <ActionButton needs="run.write" action={toggle}>
            {transition === 'pause' ? 'Pause' : 'Resume'}
          </ActionButton>
        )}
        <DialogButton needs="session.write" className="danger" dialog={confirmDeletion}>
          Delete…
        </DialogButton>
      </div>
    </Section>
  );
}

function LastRun({ of }: { of: NonNullable<Schemas['ScheduleReport']['lastRun']> }): ReactNode {
  const [tone, label] = RUN_STATUSES[of.status];
  return (
    <>
      <Badge tone={tone}>{label}</Badge> <Time at={of.queuedAt} /> ·{' '}
      <Link href={`/sessions/${of.sessionId}`}>Open the run</Link>
    </>
  );
}

function History({ id }: { id: string }): ReactNode {
  // Each firing and its run change a session.
  const all = usePages('/v1/schedules/{id}/occurrences', { id, refreshedBy: 'session' });
  return (
    <Dialog title="History">
      <List query={all} className="rows" empty={<p className="muted">It has not been due yet.</p>}>
        {(occurrence) => (
          <li key={occurrence.id}>
            <div className="grow">
              <Time at={occurrence.dueAt} />
              <small>{describeOccurrence(occurrence)}</small>
            </div>
            {occurrence.runStatus && (
              <Link href={`/sessions/${occurrence.sessionId ?? ''}`}>Open</Link>
            )}
          </li>
        )}
      </List>
    </Dialog>
  );
}
