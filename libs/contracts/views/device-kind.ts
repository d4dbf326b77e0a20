import { z } from 'zod';
import { MACHINE_KINDS } from '../vocabulary/enumerations';

const kinds = [...MACHINE_KINDS];

/** The channels stand on a higher level, and call this when they load. It returns all kinds. */
export function declareChannelKinds(channelKinds: readonly string[]): readonly string[] {
  kinds.push(...channelKinds);
  return kinds;
}

export const deviceKind = z.lazy(() => z.enum(kinds));
