import { z } from 'zod';
import { EndOfStream, membersOf, streamOf } from './streams';
import { id, instant, view, viewNames } from './view';

export const Problem = view('Problem', {
  type: z.string(),
  title: z.string(),
  status: z.int(),
  code: z.string(),
  detail: z.string(),
  requestId: id,
});
export type Problem = z.infer<typeof Problem>;

export const Health = view('Health', { status: z.literal('ok') });

export const ProjectionView = view('Projection', {
  name: z.string().describe('A file that could not be loaded is listed under its own name.'),
  table: z.string().nullable().describe('Its rows are in this table of PostgreSQL.'),
  file: z
    .string()
    .nullable()
    .describe('It comes from this file in `THROUGHLINE_PROJECTIONS`. A built-in one has none.'),
  version: z.int().describe('The live table has this version.'),
  position: z.string(),
  lagSeconds: z.number().describe('Its oldest unprocessed event has this age.'),
  error: z.string().nullable().describe('This says why it stopped, and at which position.'),
  rebuild: z
    .object({
      version: z.int(),
      events: z.int(),
      share: z.number().describe('The share runs from 0 to 1.'),
      error: z.string().nullable(),
    })
    .nullable(),
  rebuiltAt: instant.nullable().describe('A rebuild last replaced its table at this time.'),
});
export type ProjectionView = z.infer<typeof ProjectionView>;

export const ProjectionRow = z
  .object({ id: z.string() })
  .catchall(z.unknown())
  .describe("Its other fields are the columns of the projection's table.");
viewNames.add(ProjectionRow, { id: 'ProjectionRow' });

const rowOrNone = z.record(z.string(), z.unknown()).nullable();

export const ComparisonStream = streamOf('Comparison', () => ({
  ...membersOf((type) => `Comparison${type}`, {
    progress: [
      'The temporary tables have taken this many events, and this share of the log.',
      { events: z.int(), share: z.number() },
    ],
    difference: [
      'A row differs. It is null in a table that lacks it.',
      { projection: z.string(), id: z.string(), live: rowOrNone, rebuilt: rowOrNone },
    ],
    compared: [
      'All rows of one projection have been compared.',
      { projection: z.string(), rows: z.int(), differences: z.int() },
    ],
    failed: ['The comparison could not be finished. Nothing follows.', { detail: z.string() }],
  }),
  end: EndOfStream,
}));
