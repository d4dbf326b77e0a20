import type { UseQueryResult } from '@tanstack/react-query';
import type { Schemas } from 'throughline/client';
import { MACHINE_KINDS } from '../parts/origin';
import { useList } from '../parts/queries';

export type Device = Schemas['Device'];

export function useDevices(): UseQueryResult<Device[]> {
  return useList('/v1/devices', { needs: ['session.read'] });
}

export function isSurface({ kind }: Device): boolean {
  return !(kind in MACHINE_KINDS);
}
