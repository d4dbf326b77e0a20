import type { UseQueryResult } from '@tanstack/react-query';
import type { Schemas } from 'throughline/client';
import { ANY, useApiQuery } from '../parts/api';
import { MACHINE_KINDS } from '../parts/origin';

export type Device = Schemas['Device'];

export function useDevices(): UseQueryResult<Device[]> {
  return useApiQuery(['device', ANY], (client) => client.listDevices(), {
    needs: ['session.read'],
  });
}

export function isSurface({ kind }: Device): boolean {
  return !(kind in MACHINE_KINDS);
}
