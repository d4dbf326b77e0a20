import type { Schemas } from 'throughline/client';
import { useDraft, type Draft } from '../parts/drafts';

/** The person has typed this for an approval, or pressed this, and it is not known to have counted. */
export interface Intent {
  readonly reason: string;
  readonly decision?: Schemas['Decision']['decision'];
}

/** The intents are kept by approval id, apart from the buttons, which go when anybody decides. */
export function useIntents(): Draft<Record<string, Intent | undefined>> {
  return useDraft('decisions', {});
}
