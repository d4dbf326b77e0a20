import { useState, type ReactNode } from 'react';
import { IMPACT_HEADINGS, type Schemas } from 'throughline/client';
import { useKeptState } from '../parts/kept-state';
import { Page, Section } from '../parts/page';
import { useList, usePages } from '../parts/queries';
import { Badge, List, Loaded, Notice } from '../parts/states';
import { Time, TimeField } from '../parts/time';
import { counted, visible } from '../parts/visible';
import { CallItem, Headline, keyOfCall } from './calls';
import { Party, useName } from './names';

type Entry = Schemas['ImpactEntry'];

const NEWEST_SHOWN = 20;

const NONE = <p className="muted">None.</p>;

export function Impact({ deviceId: id }: { deviceId: string }): ReactNode {
  const [since, setSince] = useKeptState<string | undefined>(`impact ${id}`, undefined);
  const read = { id, query: { since }, staleTime: 0 };
  const entries = useList('/v1/audit/devices/{id}/impact', read);
  const calls = usePages('/v1/audit/devices/{id}/impact/calls', read);
  return (
    <Page title={`What ${useName({ kind: 'device', id })} did`} back={`/devices/${id}`}>
      <p>
        This covers the device, whoever it let in, and what it set up to run later. The log does not
        record what it read.
      </p>
      <TimeField label="Lost since" value={since} onChange={setSince} />
      <Loaded query={entries}>
        {(all) => (
          <>
            <StillValid count={all.filter(({ stillValid }) => stillValid).length} />
            {Object.entries(IMPACT_HEADINGS).map(([kind, title]) => (
              <Section key={kind} title={title}>
                <Entries of={all.filter((it) => it.kind === kind)} deviceId={id} />
              </Section>
            ))}
            <Section title="Calls that it had a hand in">
              <List query={calls} className="rows" empty={NONE}>
                {(call) => <CallItem key={keyOfCall(call)} of={call} />}
              </List>
            </Section>
          </>
        )}
      </Loaded>
    </Page>
  );
}

function StillValid({ count }: { count: number }): ReactNode {
  return (
    count > 0 && (
      <Notice tone="warn">It let in {counted(count, 'credential')} that can still be used.</Notice>
    )
  );
}

function Entries({ of, deviceId }: { of: readonly Entry[]; deviceId: string }): ReactNode {
  const [showsAll, setShowsAll] = useState(false);
  if (of.length === 0) return NONE;
  const shown = of.toReversed().filter((it, n) => showsAll || n < NEWEST_SHOWN || it.stillValid);
  return (
    <>
      <ul className="rows">
        {shown.map((entry) => (
          <EntryItem key={`${entry.stream}@${entry.revision}`} of={entry} deviceId={deviceId} />
        ))}
      </ul>
      {shown.length < of.length && (
        <button className="quiet" onClick={() => setShowsAll(true)}>
          Show all {of.length.toLocaleString()}
        </button>
      )}
    </>
  );
}

function EntryItem({ of, deviceId }: { of: Entry; deviceId: string }): ReactNode {
  const { kind, type, at, by, subject, stillValid, detail, call } = of;
  return (
    <li className="finding">
      <div className="grow">
        {subject && (
          <strong>
            <Party of={subject} />{' '}
          </strong>
        )}
        {detail &&
          detail !== subject?.name &&
          (kind === 'asked' ? <q>{visible(detail)}</q> : visible(detail))}{' '}
        {call && <Headline of={call} />}
        <small className="particulars">
          <Time at={at} />
          <code>{type}</code>
          {by.id !== deviceId && (
            <span>
              By <Party of={by} />
            </span>
          )}
        </small>
      </div>
      {stillValid && <Badge tone="warn">Still valid</Badge>}
    </li>
  );
}
