import type { Client } from '#libs/client';
import { sheetOf, type Output, type SheetRow } from '../output';
import { shortened } from '../terminal';
import { Names, described } from './names';

const QUOTED_LENGTH = 2000;

const quoted = (value: unknown): string => shortened(JSON.stringify(value), QUOTED_LENGTH);
/** Returns the value after its introduction, or nothing if there is no value. */
const part = (introduction: string, value: string | null | undefined): string =>
  value ? introduction + value : '';

export async function explain(client: Client, id: string): Promise<Output> {
  const call = await client.request('get', '/v1/audit/calls/{id}', { id });
  const { asked, erased, result, lateResult: late } = call;
  const unlessErased = (value: unknown): string | undefined => (erased ? undefined : quoted(value));
  const proposal = `proposed${part(' at ', call.proposedAt)}${part(' by the agent ', asked.agent)}`;
  const names = await new Names(client).learn([call.sessionId, call.principalId]);
  const session = `${names.beside(call.sessionId)}${erased ? ', which has been erased' : ''}`;
  const taint = asked.tainted ? ', in a tainted session' : '';
  const grants = call.grants.map(({ stream, revision }) => `${stream}@${revision}`);
  const outcome =
    result &&
    `${result.outcome}${result.code ? ` (${result.code})` : ''}${part(' at ', result.at)}${part(', labelled ', result.trust)}`;
  const text = sheetOf([
    ['Call', `${call.tool ?? '(no tool)'}, ${proposal}`],
    ['Session', `${session}, of the principal ${names.beside(call.principalId ?? '')}`],
    ['Asked by', `${described(asked.by)}, with the trust ${asked.trust}${taint}`],
    ['Delegated by', asked.parentRunId ?? undefined],
    ['Message', unlessErased(asked.message)],
    ['Arguments', unlessErased(call.arguments)],
    ['Their digest', call.argumentsDigest],
    ...call.verdicts.flatMap(({ verdict, layer, layers, policyVersion, at }): SheetRow[] => [
      [
        'Gate',
        `${verdict}${layer ? ` by the ${layer} layer` : ''}${part(' at ', at)}, under the policy ${policyVersion}`,
      ],
      ...layers.map((it): SheetRow => [`  ${it.layer}`, it.verdict + part(': ', it.reason)]),
    ]),
    ...call.approvals.map(({ status, by, at, reason }): SheetRow => [
      'Approval',
      `${status}${part(' by ', by && described(by))}${part(' at ', at)}${part(': ', reason && quoted(reason))}`,
    ]),
    ['Grants read', grants.join(', ') || undefined],
    ...call.dispatches.map(({ to, at }): SheetRow => [
      'Sent to',
      `${to ? described(to) : 'the core itself'}${part(' at ', at)}`,
    ]),
    ['Outcome', outcome ?? 'none yet'],
    ['Came back', result ? unlessErased(result.error ?? result.output) : undefined],
    ['Late result', late && `${late.outcome}${part(' at ', late.at)}, labelled ${late.trust}`],
    ['Came back late', late && quoted(late.error ?? late.output)],
  ]);
  return { json: call, text };
}
