import { ECDH } from 'node:crypto';
import { z } from 'zod';
import type { NotificationView } from '#libs/contracts';

/** The port for push services. A notification holds only ids, a fixed title and a link, so nothing else can leak. */
export interface Transport<Name extends keyof Targets> {
  send(target: Targets[Name], notification: NotificationView, signal: AbortSignal): Promise<void>;
  close?(): Promise<void>;
}

export const PUSH_LIFE_SECONDS = 24 * 60 * 60;

/** The message is stored in the log, so it names no URL and quotes no response. */
export class PushFailed extends Error {
  constructor(
    message: string,
    readonly retryAfterSeconds = 0,
  ) {
    super(message);
  }
}

/** The service says that the target is gone for good. */
export class DeadTarget extends PushFailed {}

export function isUrgent({ kind }: NotificationView): boolean {
  return kind !== 'run_finished' && kind !== 'run_failed';
}

const url = z
  .string()
  .max(2048)
  .refine((it) => /^https?:\/\//i.test(it) && URL.canParse(it), {
    error: 'must be a URL that starts with https://',
    abort: true,
  });
const token = z
  .string()
  .max(4096)
  .regex(/^[!-~]+$/, 'must be printable ASCII, with no space');

export const subscription = z.object({
  endpoint: url,
  keys: z.object({
    p256dh: z.string().refine(isOnCurve, 'must be a P-256 public key, in base64url'),
    auth: z.string().regex(/^[\w-]{22}(==)?$/, 'must be 16 bytes, in base64url'),
  }),
});

export const targets = {
  webpush: z.strictObject({ subscription }),
  ntfy: z.strictObject({
    url: url.refine((it) => /\/[\w-]{1,64}$/.test(new URL(it).pathname), 'must end in a topic'),
    token: token.optional(),
  }),
  webhook: z.strictObject({
    url,
    secret: z
      .string()
      .regex(
        /^whsec_([A-Za-z0-9+/]{4}){7,21}[A-Za-z0-9+/]{2}([A-Za-z0-9+/]{2}|[A-Za-z0-9+/]=|==)$/,
        'must be whsec_ and 24 to 64 bytes in base64',
      ),
  }),
  apns: z.strictObject({
    token: z.string().regex(/^[\da-f]{32,400}$/i, 'must be hexadecimal'),
    sandbox: z.boolean().optional(),
  }),
  fcm: z.strictObject({ token }),
};

type Targets = { [Name in keyof typeof targets]: z.infer<(typeof targets)[Name]> };
export type Target = Targets[keyof Targets];

export function urlOf(target: Target): string | undefined {
  if ('subscription' in target) return target.subscription.endpoint;
  return 'url' in target ? target.url : undefined;
}

function isOnCurve(key: string): boolean {
  try {
    const point = Buffer.from(key, 'base64url');
    return (
      /^[\w-]{87}=?$/.test(key) && point.equals(ECDH.convertKey(point, 'prime256v1') as Buffer)
    );
  } catch {
    return false;
  }
}
