import type { PropsWithChildren, ReactNode } from 'react';
import type { Schemas } from 'throughline/client';
import { STATUSES } from '../approvals/decide';
import { Trust } from '../parts/origin';
import { Outcome, Verdict } from '../parts/outcome';
import { useGet } from '../parts/queries';
import { Loaded } from '../parts/states';
import { exactTime } from '../parts/time';
import { Value } from '../parts/value';
import { visible } from '../parts/visible';
import { Party } from './names';

export function Explanation({ callId: id }: { callId: string }): ReactNode {
  const explanation = useGet('/v1/audit/calls/{id}', { id, staleTime: 0 });
  return <Loaded query={explanation}>{(it) => <Steps of={it} />}</Loaded>;
}

function Steps({ of }: { of: Schemas['Explanation'] }): ReactNode {
  const { asked, tool, erased, verdicts, approvals, dispatches, grants, result, lateResult } = of;
  return (
    <ol className="steps">
      <li>
        <Heading>
          Asked by <Party of={asked.by} /> <Trust of={asked.trust} />
        </Heading>
        {asked.message && <q className="clamped">{visible(asked.message.slice(0, 500))}</q>}
      </li>
      <li>
        <Heading at={of.proposedAt}>
          The agent proposed <code>{visible(tool ?? 'a tool')}</code>
        </Heading>
        {erased ? (
          <small>Its arguments and its result have been erased.</small>
        ) : (
          <Value of={of.arguments} />
        )}
      </li>
      {verdicts.map((verdict, index) => (
        <li key={index}>
          <Heading at={verdict.at}>The gate judged it</Heading>
          <div>
            <Verdict of={verdict} />
            <small>{verdict.layers.map((it) => `${it.layer}: ${it.verdict}`).join(' · ')}</small>
          </div>
        </li>
      ))}
      {approvals.map(({ status, by, at, reason }, index) => (
        <li key={index}>
          <Heading at={at}>
            {by ? `${STATUSES[status][1]} by ` : `Approval: ${status}`}
            {by && <Party of={by} />}
          </Heading>
          {reason && <q>{visible(reason)}</q>}
        </li>
      ))}
      {dispatches.map(({ to, at }, index) => (
        <li key={index}>
          <Heading at={at}>
            {to ? (
              <>
                Sent to <Party of={to} />
              </>
            ) : (
              'Run by the core'
            )}
          </Heading>
          {index === 0 && grants.length > 0 && (
            <small>
              Under the grants of{' '}
              {grants.map(({ stream, revision }) => `${stream} at revision ${revision}`).join(', ')}
            </small>
          )}
        </li>
      ))}
      <li>
        <Heading at={result?.at}>
          {result ? <Outcome of={result.outcome} /> : 'No result yet'}{' '}
          {result?.code && <code>{result.code}</code>}
        </Heading>
        {result && !erased && <Value of={result.error ?? result.output} />}
      </li>
      {lateResult && (
        <li>
          <Heading at={lateResult.at}>
            The device answered late: <Outcome of={lateResult.outcome} />
          </Heading>
          <Value of={lateResult.error ?? lateResult.output} />
        </li>
      )}
    </ol>
  );
}

function Heading({ at, children }: PropsWithChildren<{ at?: string | null }>): ReactNode {
  return (
    <div>
      <strong>{children}</strong>
      {at && <small>{exactTime(at)}</small>}
    </div>
  );
}
