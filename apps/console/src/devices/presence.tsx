import type { ReactNode } from 'react';
import { Badge } from '../parts/states';
import type { Device } from './queries';

export function Presence({ of }: { of: Pick<Device, 'status' | 'presence'> }): ReactNode {
  if (of.status === 'revoked') return <Badge tone="bad">Revoked</Badge>;
  return of.presence === 'online' ? <Badge tone="good">Online</Badge> : <Badge>Offline</Badge>;
}
