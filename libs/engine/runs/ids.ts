import type { Proposal } from '#libs/contracts';
import { digestOf } from '#libs/platform/json';
import { approvalFor, type Run } from './run';

export const ID_PREFIXES = { run: 'run', call: 'call', approval: 'apr', question: 'qst' } as const;
export type IdKind = keyof typeof ID_PREFIXES;

/** A person types the ids of an offline device, so they are short. All of them extend their run's. */
const LOCAL_ID = /^(local-(\d{1,9})-[0-9a-f]{4})(-\d{1,6}){0,2}$/;

export function localRunIdAt(seq: number, nonce: string): string {
  return `local-${seq}-${nonce}`;
}

export function isLocalId(id: string): boolean {
  return LOCAL_ID.test(id);
}

/** Returns the run that a local id belongs to, and the entry of the trail with which it begins. */
export function localAddressOf(id: string): { runId: string; seq: number } | undefined {
  const [, runId, seq] = LOCAL_ID.exec(id) ?? [];
  return runId === undefined ? undefined : { runId, seq: Number(seq) };
}

export function runIdAt(sessionId: string, revision: number, nonce: string): string {
  return `run_${sessionId}_${revision}_${nonce}`;
}

export function idWithin(runId: string, kind: Exclude<IdKind, 'run'>, n: number): string {
  return `${ID_PREFIXES[kind]}${runId.slice(ID_PREFIXES.run.length)}_${n}`;
}

/**
 * A run that was restored from a backup counts its calls again, and may propose other ones. The
 * digest keeps such a call from taking an id under which a device has journalled a result.
 */
export function callIdOf(runId: string, n: number, proposal: Proposal): string {
  if (isLocalId(runId)) return `${runId}-${n}`;
  const digest = digestOf([proposal.tool, proposal.arguments]);
  return `${idWithin(runId, 'call', n)}_${digest.slice(0, 16)}`;
}

/**
 * The digest keeps a button that was sent before a restore from approving another call. It is
 * short, because a Telegram button holds only 64 bytes. Offline, a call's first approval has the
 * call's own id.
 */
export function approvalIdOf(run: Run, n: number, callId: string): string {
  if (isLocalId(run.id)) return approvalFor(run, callId) ? `${callId}-${n}` : callId;
  return `${idWithin(run.id, 'approval', n)}_${digestOf(callId).slice(0, 6)}`;
}

/** The digest keeps a reply that was written before a restore from answering another question. */
export function questionIdOf(runId: string, n: number, callId: string): string {
  return `${idWithin(runId, 'question', n)}_${digestOf(callId).slice(0, 16)}`;
}
