import { z } from 'zod';
import { id, view } from './view';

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
export type Health = z.infer<typeof Health>;
