import {
  ExportFile,
  SEAL_STREAM,
  envelopeIn,
  signedSealIn,
  keyInPem,
  verifyFile,
  type Stored,
  type TrustAnchors,
} from '#libs/contracts/seals';
import { verifyTrailFile } from '#libs/engine';
import { readText } from '#libs/settings';
import type { Output } from '../output';
import { PROGRAM, oneLine } from '../terminal';
import { describeContents, describeProblems, summaryOf } from './reports';

const UNCHECKED =
  'is consistent in itself, but origin not checked: anybody could have made it. Give --key.';

export async function verify(
  path: string,
  options: { key?: string; seal?: string[] },
): Promise<Output> {
  const key = options.key === undefined ? undefined : keyIn(options.key);
  const keptSeals = (options.seal ?? []).map(sealIn);
  const result = key === undefined ? 'origin not checked' : 'verified';

  const trail = await verifyTrailFile(path, key);
  if (trail) {
    if (keptSeals.length > 0)
      throw new Error("A device's trail holds no seals, so --seal does not go with it.");
    if (trail.problemCount > 0) return failure('trail', trail);
    const verdict = key
      ? 'Trail verified: its device signed it, under delegations that this key signed.'
      : `The trail ${UNCHECKED}`;
    const erased =
      trail.erased > 0 ? ` The device says that ${trail.erased} more were erased.` : '';
    const contents = `It has ${trail.entries} entries of the device ${oneLine(trail.deviceId)}, and the gate agrees with every verdict.${erased} Whether the device had been revoked, only the core knows.`;
    return { json: { result, ...trail }, text: `${verdict}\n${contents}` };
  }

  const file = await ExportFile.open(path);
  const { selection } = file.header;
  const verification = await verifyFile(file, { key, keptSeals });
  const report = { selection, ...summaryOf(verification) };
  if (report.problemCount > 0) return failure('export', report);
  const verdict = key
    ? `${selection ? 'Partial export' : 'Export'} verified: this key signed its seals, and no sealed event has changed.`
    : `The file ${UNCHECKED}`;
  const text = `${verdict}\n${describeContents(verification, selection)}`;
  return { json: { result, ...report }, text };
}

function failure(kind: string, report: Parameters<typeof describeProblems>[0]): Output {
  const text = `The ${kind} FAILS its check.\n${describeProblems(report)}`;
  return { json: { result: 'failed', ...report }, text, exitCode: 1 };
}

function keyIn(pem: string): TrustAnchors['key'] {
  const key = keyInPem(pem.includes('-----BEGIN') ? pem : readText(pem, '--key'));
  if (key) return key;
  throw new Error(`--key must be a file with the PEM that "${PROGRAM} audit key" prints.`);
}

function sealIn(file: string): Stored {
  const seal = envelopeIn(readText(file, '--seal'));
  if (seal?.stream === SEAL_STREAM && signedSealIn(seal)) return seal;
  throw new Error(
    `--seal must be an unchanged file that "${PROGRAM} audit seal --out" wrote, and ${file} is not.`,
  );
}
