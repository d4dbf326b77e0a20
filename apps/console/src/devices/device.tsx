import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { rolesOf, useAccount } from '../account/account';
import { DialogButton, FormDialog } from '../parts/dialog';
import { useDraft } from '../parts/drafts';
import { Origin, appearanceOf } from '../parts/origin';
import { Facts, Page, Section } from '../parts/page';
import { Notice } from '../parts/states';
import { FromNow, Time } from '../parts/time';
import { Tools } from '../parts/tools';
import { visible } from '../parts/visible';
import { History } from './history';
import { OfflineWork } from './offline-work';
import { Pairings } from './pairings';
import { Presence } from './presence';
import { isSurface, type Device } from './queries';
import { RevokeButton } from './revoke';
import { ScopePicker, Scopes } from './scopes';

export function DevicePage({ device }: { device: Device }): ReactNode {
  const { can } = useAccount();
  const { presence, onlineSince, lastSeenAt, capabilities } = device;
  const hasTools = !isSurface(device) && capabilities.length > 0;
  const isActive = device.status === 'active';
  return (
    <Page
      title={visible(device.name)}
      back="/devices"
      actions={<RevokeButton needs="manager" kind="device" target={device} className="danger" />}
    >
      {!isActive && <ImpactOffer deviceId={device.id} />}
      <div className="card">
        <Facts
          of={{
            Status: <Presence of={device} />,
            'Online since': presence === 'online' && onlineSince && <Time at={onlineSince} />,
            'Last seen':
              presence === 'offline' && (lastSeenAt ? <FromNow at={lastSeenAt} /> : 'Never'),
            Kind: appearanceOf(device.kind).label,
            'Used by': !isSurface(device) && (
              <span className="row">
                {device.shared ? 'Several people' : 'You alone'}
                {!device.shared && isActive && (
                  <DialogButton needs="manager" dialog={<Share device={device} />}>
                    Mark as shared…
                  </DialogButton>
                )}
              </span>
            ),
            Slug: <code>{device.slug}</code>,
            Roles: rolesOf(device).join(', '),
            'Enrolled by': (
              <>
                {isSurface(device) ? 'The configuration' : <Origin id={device.enrolledBy} />},{' '}
                <Time at={device.enrolledAt} />
              </>
            ),
          }}
        />
      </div>
      {isActive && (
        <Section
          title="Scopes"
          actions={
            <DialogButton needs="manager" dialog={<EditScopes device={device} />}>
              Edit scopes
            </DialogButton>
          }
        >
          <Scopes of={device.scopes} />
        </Section>
      )}
      {isSurface(device) && can('manager') && <Pairings surface={device} />}
      {hasTools && (
        <Section title="Tools">
          <Tools tools={capabilities} />
        </Section>
      )}
      {hasTools && isActive && <OfflineWork deviceId={device.id} />}
      <History deviceId={device.id} />
    </Page>
  );
}

function ImpactOffer({ deviceId }: { deviceId: string }): ReactNode {
  const { can } = useAccount();
  return (
    <Notice>
      If this device was lost or stolen,{' '}
      {can('auditor') ? (
        <Link href={`/audit/${deviceId}`}>see what it did</Link>
      ) : (
        <>
          an auditor can see what it did, with{' '}
          <code>throughline audit impact --device {deviceId}</code>
        </>
      )}
      .
    </Notice>
  );
}

function EditScopes({ device }: { device: Device }): ReactNode {
  const { deviceId } = useAccount();
  // We keep only the user's changes, so that saving does not undo a change made elsewhere meanwhile.
  const draft = useDraft<Record<string, boolean>>(`scopes ${device.id}`, {});
  const changes = draft.fields;
  const scopes = [...new Set([...device.scopes, ...Object.keys(changes)])].filter(
    (scope) => changes[scope] ?? true,
  );
  return (
    <FormDialog
      title={`Scopes of ${visible(device.name)}`}
      verb="Save"
      draft={draft}
      perform={(client) => client.setDeviceScopes(device.id, scopes)}
    >
      {device.id === deviceId && (
        <Notice tone="warn">
          This is the device that you are using. It cannot restore a scope that it gives up.
        </Notice>
      )}
      <ScopePicker
        value={scopes}
        onToggle={(scope, isIn) => draft.change({ [scope]: isIn })}
        also={[...device.scopes, ...scopes]}
      />
    </FormDialog>
  );
}

function Share({ device }: { device: Device }): ReactNode {
  return (
    <FormDialog
      title={`Mark ${visible(device.name)} as shared?`}
      verb="Mark as shared"
      perform={(client) => client.shareDevice(device.id)}
    >
      <p>
        It will see only the conversations that are opened on it from now on, and none of your
        memory, files or schedules. It will no longer approve, use your devices' tools or manage
        devices. To undo this, you must enrol it again.
      </p>
    </FormDialog>
  );
}
