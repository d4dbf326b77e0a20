import './devices.css';
import { KeyRound, MonitorSmartphone, Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { useAccount } from '../account/account';
import { DialogButton } from '../parts/dialog';
import { appearanceOf } from '../parts/origin';
import { Entry, Page, Split } from '../parts/page';
import { Empty, Loaded } from '../parts/states';
import { counted, visible } from '../parts/visible';
import { AddDevice } from './add-device';
import { DevicePage } from './device';
import { Keys } from './keys';
import { Presence } from './presence';
import { isSurface, useDevices, type Device } from './queries';

export function Devices({ id }: { id?: string }): ReactNode {
  const { can, deviceId } = useAccount();
  const devices = useDevices();
  const shown = id ?? deviceId;
  const showsKeys = id === 'keys' && can('admin');
  const device = devices.data?.find((it) => it.id === shown);
  const add = (
    <DialogButton
      needs="manager"
      className="primary"
      aria-label="Add a device"
      dialog={<AddDevice />}
    >
      <Plus /> Add
    </DialogButton>
  );
  const list = (
    <Page title="Devices" actions={add}>
      <Loaded query={devices}>{(all) => <Groups devices={all} current={shown} />}</Loaded>
      {can('admin') && (
        <ul className="entries">
          <Entry href="/devices/keys" isCurrent={showsKeys}>
            <KeyRound className="muted" />
            <span className="grow">Keys</span>
          </Entry>
        </ul>
      )}
    </Page>
  );
  return (
    <Split list={list} isChosen={id !== undefined}>
      {showsKeys ? (
        <Keys />
      ) : device ? (
        <DevicePage key={device.id} device={device} />
      ) : (
        <Page title="Device" back="/devices">
          <Loaded query={devices}>
            {() => <Empty title="No such device" Icon={MonitorSmartphone} />}
          </Loaded>
        </Page>
      )}
    </Split>
  );
}

function Groups({ devices, current }: { devices: readonly Device[]; current: string }): ReactNode {
  const active = devices.filter(({ status }) => status === 'active');
  const revoked = devices.filter(({ status }) => status === 'revoked');
  const surfaces = active.filter(isSurface);
  const entries = (some: readonly Device[]): ReactNode => (
    <ul className="entries">
      {some.map((device) => (
        <DeviceEntry key={device.id} device={device} isCurrent={device.id === current} />
      ))}
    </ul>
  );
  return (
    <>
      {entries(active.filter((device) => !isSurface(device)))}
      {surfaces.length > 0 && (
        <div>
          <h2 className="group">Chat surfaces</h2>
          {entries(surfaces)}
        </div>
      )}
      {revoked.length > 0 && (
        <details>
          <summary className="group">{counted(revoked.length, 'revoked device')}</summary>
          {entries(revoked)}
        </details>
      )}
    </>
  );
}

function DeviceEntry({ device, isCurrent }: { device: Device; isCurrent: boolean }): ReactNode {
  const { deviceId } = useAccount();
  const { Icon, label } = appearanceOf(device.kind);
  const tools = device.capabilities.length;
  return (
    <Entry href={`/devices/${device.id}`} isCurrent={isCurrent}>
      <Icon className="muted" />
      <span className="grow">
        <bdi className="clipped">{visible(device.name)}</bdi>
        <small>
          {device.id === deviceId ? 'This device' : label}
          {tools > 0 && ` · ${counted(tools, 'tool')}`}
        </small>
      </span>
      <Presence of={device} />
    </Entry>
  );
}
