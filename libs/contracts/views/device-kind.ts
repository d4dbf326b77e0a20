import { z } from 'zod';
import { MACHINE_KINDS } from '../vocabulary/enumerations';

const kinds = [...MACHINE_KINDS];

/** Contracts may not import the channels, so those register here. This returns all kinds. */
export function declareChannelKinds(channelKinds: readonly string[]): readonly string[] {
  kinds.push(...channelKinds);
  return kinds;
}

export const deviceKind = z.lazy(() => z.enum(kinds));
