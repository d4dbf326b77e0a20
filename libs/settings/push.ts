import { createPrivateKey } from 'node:crypto';
import { isIPv6 } from 'node:net';
import { z } from 'zod';
import { BadSetting } from './environment';
import { readText } from './text-file';
import { apiRoot } from './urls';

const text = z.string().min(1);
const identifier = z.union([text, z.int().transform(String)], 'must be text');

/** A host is normalised as in a URL, so that two spellings of it compare equal. */
const host = z
  .string()
  .transform((given) => (isIPv6(given) ? `[${given}]` : given))
  .refine(
    (given) => /^([^\s/:@*?#]+|\[[\da-f:.]+\])$/i.test(given) && URL.canParse(`http://${given}`),
    'must list names or addresses, with no scheme, port or range',
  )
  .transform((given) => new URL(`http://${given}`).hostname.replace(/\.$/, ''));

export const pushSection = z.strictObject({
  allowPrivateHosts: z
    .preprocess((given) => (typeof given === 'string' ? [given] : (given ?? [])), z.array(host))
    .describe('Push targets on these hosts may have a private address and use plain HTTP.'),
  contact: z
    .url({ protocol: /^(mailto|https)$/, error: 'must start with mailto: or https://' })
    .optional()
    .describe('A `mailto:` or `https:` address at which a Web Push service can reach you.'),
  apns: z
    .strictObject({
      keyFile: text.describe('The `.p8` file of your APNs key.'),
      keyId: identifier.describe('The id of that key.'),
      teamId: identifier.describe('The id of your Apple team.'),
      topic: text.describe("The app's bundle id."),
      address: text.optional().describe("A host to use in place of Apple's."),
      port: z.int().min(1).max(65_535).optional().describe('The port of that host.'),
    })
    .optional(),
  fcm: z
    .strictObject({
      serviceAccountFile: text.describe("The JSON file of a service account's key."),
      apiRoot: apiRoot
        .default('https://fcm.googleapis.com')
        .describe('The base URL of the FCM API.'),
    })
    .optional(),
});

type Written = z.infer<typeof pushSection>;

const serviceAccount = z.object({
  project_id: text,
  client_email: text,
  private_key: text.refine((pem) => kindOfKey(pem) === 'rsa'),
  token_uri: z.url(),
});

export type ApnsConfig = NonNullable<Written['apns']> & { readonly key: string };
export type FcmConfig = NonNullable<Written['fcm']> & {
  readonly account: z.infer<typeof serviceAccount>;
};

export interface PushConfig extends Written {
  readonly apns?: ApnsConfig;
  readonly fcm?: FcmConfig;
}

export function pushOf({ apns, fcm, ...rest }: Written): PushConfig {
  return {
    ...rest,
    apns: apns && { ...apns, key: readApnsKey(apns.keyFile) },
    fcm: fcm && { ...fcm, account: readServiceAccount(fcm.serviceAccountFile) },
  };
}

function readApnsKey(file: string): string {
  const key = readText(file, 'push.apns.keyFile');
  if (kindOfKey(key) === 'ec') return key;
  throw new BadSetting('push.apns.keyFile must be the .p8 file of a key for APNs.');
}

function readServiceAccount(file: string): FcmConfig['account'] {
  const json = readText(file, 'push.fcm.serviceAccountFile');
  try {
    return serviceAccount.parse(JSON.parse(json));
  } catch {
    throw new BadSetting(
      "push.fcm.serviceAccountFile must be the JSON file of a service account's key.",
    );
  }
}

function kindOfKey(pem: string): string | undefined {
  try {
    return createPrivateKey(pem).asymmetricKeyType;
  } catch {
    return undefined;
  }
}
