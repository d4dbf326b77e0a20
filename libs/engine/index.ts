export * from './decisions/approvals';
export * from './decisions/calls';
export * from './decisions/children';
export * from './decisions/claims';
export * from './decisions/confirmations';
export * from './decisions/endings';
export * from './decisions/forks';
export * from './decisions/questions';
export * from './decisions/settings';
export * from './decisions/steps';
export * from './decisions/submissions';
export * from './decisions/suspensions';
export * from './decisions/taint';
export * from './policy/definition';
export * from './policy/patterns';
export * from './policy/policy';
export * from './runs/ids';
export * from './runs/run';
export * from './runs/run-fold';
export * from './runs/session';
export * from './tools/authorize';
export * from './tools/built-ins';
export { TOOL_CHANGED } from './tools/dispatch';
export { instantAfter, type Assessed, type Assessment } from './tools/moves';
export * from './tools/pipeline';
export * from './tools/tool';
export * from './trail/delegation';
export * from './trail/entry';
export * from './trail/events';
export * from './trail/examiner';
export * from './trail/local-run';
export * from './trail/trail-file';
export {
  callLine,
  directStep,
  mayQuoteSearch,
  withSearchResult,
  withoutSearchResults,
} from './transcript/direct';
export * from './transcript/history';
export * from './transcript/inheritance';
export * from './transcript/quoted-memories';
export * from './transcript/results';
export * from './transcript/transcript';
