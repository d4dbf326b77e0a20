import type { ReactNode } from 'react';
import { Origin } from '../parts/origin';
import { Section } from '../parts/page';
import { usePages } from '../parts/queries';
import { Badge, List } from '../parts/states';
import { Time } from '../parts/time';

const CHANGES: Partial<Record<string, string>> = {
  'device.registered': 'Enrolled',
  'device.attached': 'Came online',
  'device.detached': 'Went offline',
  'device.scopes_changed': 'Scopes changed',
  'device.push_set': 'Notifications turned on',
  'device.push_removed': 'Notifications turned off',
  'device.mutes_changed': 'Notification choices changed',
  'device.delegation_enabled': 'Offline work allowed',
  'device.delegation_withdrawn': 'Offline work withdrawn',
  'device.delegation_issued': 'Received a delegation',
  'device.trail_reconciled': 'Uploaded the trail of its offline work',
  'device.trail_erased': 'A trail was erased',
  'device.shared': 'Marked as shared',
  'device.revoked': 'Revoked',
};

const REASONS: Partial<Record<string, string>> = {
  replaced: 'A newer link took over.',
  node_unavailable: 'The server stopped, or could not serve its link.',
  node_lost: 'The server that held its link went away.',
  revoked: 'The key or device that set it was revoked.',
  dead: 'The push service has dropped its subscription.',
};

export function History({ deviceId: id }: { deviceId: string }): ReactNode {
  const history = usePages('/v1/devices/{id}/history', { id, query: { limit: 10 } });
  return (
    <Section title="History">
      <List query={history} className="rows">
        {({ revision, type, at, by, scopes, reason, trail }) => (
          <li key={revision}>
            <div className="grow">
              {CHANGES[type] ?? type}
              {by && by.id !== id && by.kind !== 'worker' && (
                <>
                  {' by '}
                  <Origin id={by.id} />
                </>
              )}
              <small>
                {type === 'device.scopes_changed'
                  ? scopes?.join(', ') || 'It has no scopes left.'
                  : reason && REASONS[reason]}
              </small>
              {trail && (
                <Badge tone={trail.findingCount > 0 ? 'bad' : 'good'}>
                  {trail.findingCount > 0
                    ? `Flagged: ${[...new Set(trail.findings.map(({ kind }) => kind))].join(', ')}`
                    : 'No findings'}
                </Badge>
              )}
            </div>
            <small>
              <Time at={at} />
            </small>
          </li>
        )}
      </List>
    </Section>
  );
}
