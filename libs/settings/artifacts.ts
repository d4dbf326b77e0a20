import { z } from 'zod';
import { fillVariables } from './credential-variables';
import type { Environment } from './environment';
import { apiRoot } from './urls';

const text = z.string().min(1);

const s3 = z
  .strictObject({
    bucket: text.describe('The bucket, which must exist.'),
    endpoint: apiRoot.optional().describe("The URL of a store other than Amazon's."),
    region: text.default('us-east-1').describe("The bucket's region."),
    prefix: z.string().default('').describe('A prefix for the name of every object.'),
    pathStyle: z
      .boolean()
      .optional()
      .describe("Puts the bucket in the URL's path. It is on by default with an `endpoint`."),
    accessKeyId: text
      .optional()
      .describe('The id of the access key. Without it, the AWS SDK looks in its usual places.'),
    secretAccessKey: text
      .optional()
      .describe('The secret of that key. Both may be written as `${VARIABLE}`.'),
  })
  .refine((it) => (it.accessKeyId === undefined) === (it.secretAccessKey === undefined), {
    error: 'needs both accessKeyId and secretAccessKey, or neither',
  });

export const artifactsSection = z.strictObject({ s3: s3.optional() });

export type S3Config = z.infer<typeof s3>;

export function s3Of(
  { s3: given }: z.infer<typeof artifactsSection>,
  { variables }: Environment,
): S3Config | undefined {
  if (!given) return undefined;
  const fill = (setting: 'accessKeyId' | 'secretAccessKey'): string | undefined =>
    given[setting] && fillVariables(`artifacts.s3.${setting}`, given[setting], variables).trim();
  return { ...given, accessKeyId: fill('accessKeyId'), secretAccessKey: fill('secretAccessKey') };
}
