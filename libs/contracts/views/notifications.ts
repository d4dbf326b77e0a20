import { z } from 'zod';
import { NOTICE_KINDS, PUSH_TRANSPORTS } from '../vocabulary/enumerations';
import { id, instant, list, view } from './view';

const kind = z.enum([...NOTICE_KINDS, 'test']);
const transport = z.enum(PUSH_TRANSPORTS);

export const NotificationView = view('Notification', {
  id: id.describe(
    'The id is the same in the inbox and in every push, so use it to drop duplicates.',
  ),
  kind,
  title: z.string().describe('Each kind has a fixed title.'),
  link: z.string().describe('This opens the approval or the session in the console.'),
  sessionId: id.nullable(),
  runId: id.nullable(),
  approvalId: id.nullable(),
  questionId: id.nullable(),
  at: instant,
});
export type NotificationView = z.infer<typeof NotificationView>;

export const DeliveryView = view('Delivery', {
  notificationId: id,
  kind,
  pairingId: id.nullable().describe("On a surface, the notice went to this pairing's chat."),
  status: z.enum(['retrying', 'delivered', 'dropped']),
  attempts: z.int(),
  detail: z.string().nullable().describe('This says why it last failed, or was dropped.'),
  retryAt: instant.nullable(),
  at: instant,
});
export type DeliveryView = z.infer<typeof DeliveryView>;

export const PushView = view('Push', {
  transport: transport.nullable(),
  issuedBy: id.optional().describe('This key or device set the transport.'),
  mutedKinds: list(z.enum(NOTICE_KINDS)),
  secret: z
    .string()
    .optional()
    .describe('A webhook is signed with this secret, which is shown only once.'),
});
export type PushView = z.infer<typeof PushView>;

export const PushOffer = view('PushOffer', {
  transports: z.array(transport).describe('This server is set up for these transports.'),
  webPushKey: z.string().describe("This is a browser's `applicationServerKey`, in base64url."),
});
export type PushOffer = z.infer<typeof PushOffer>;

export const TestPush = view('TestPush', { notificationId: id });
export type TestPush = z.infer<typeof TestPush>;
