import type { Schemas } from './routes';

/** A report of what a device did has these sections, in this order. */
export const IMPACT_HEADINGS: Readonly<Record<Schemas['ImpactEntry']['kind'], string>> = {
  issued: 'Issued',
  asked: 'Asked for',
  approved: 'Approved or denied',
  changed: 'Changed',
  memory: 'Memories that remain',
  schedule: 'Schedules that remain',
};
