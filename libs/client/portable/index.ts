// This part of `throughline/client` is the same in Node and in browsers.
export {
  GUEST_SCOPES,
  MAX_ATTACHMENTS,
  Narration,
  SHARED_SCOPES,
  describeOccurrence,
  safeFileName,
  sizeOf,
  type Ask,
  type Beat,
  type Change,
  type Draft,
} from '#libs/contracts/vocabulary';
export { ChatTransport, type StoredChatMessage } from '../chat/chat-transport';
export { Client } from '../client';
export { Rejected } from '../device/daemon';
export type { DeviceOptions, DeviceTool } from '../device/lend';
export { OutcomeUnknown, type CallContext } from '../device/local-tool';
export { ApiError, Unreachable, isTransient } from '../errors';
export { LogExport } from '../log-export';
export type { Answer, ItemOf, PathFor, Query, Schemas } from '../routes';
export { describeRepetition } from '../schedule-words';
export { serveAgent, type Agent, type AgentOptions, type Step, type Turn } from '../serve-agent';
export type { FollowOptions, SessionItem } from '../session-stream';
export type { ClientOptions, FileContent } from '../transport';
export * from '../conversations';
export { IMPACT_HEADINGS } from '../impact-headings';
