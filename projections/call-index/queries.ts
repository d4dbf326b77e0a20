import { Injectable } from '@nestjs/common';
import { Invalid, type FoundCall, type Name, type Origin, type Party } from '#libs/contracts';
import { Reader, type Listing, type PageRequest } from '#libs/eventing';
import {
  NameIndex,
  partyOf,
  type CallIndex,
  type CallSearch,
  type Involvement,
} from '#libs/features/audit';
import { termsOf } from '#libs/platform/text';
import { callWordsTable } from '../call-words/projection';
import { Conditions } from '../conditions';
import { ownIdIn } from './offline-calls';
import { callIndexTable, type CallRow } from './projection';

@Injectable()
export class CallIndexQueries implements CallIndex {
  constructor(
    private readonly reader: Reader,
    private readonly names: NameIndex,
  ) {}

  async find(search: CallSearch, page: PageRequest): Promise<Listing<FoundCall>> {
    const pager = this.reader.pager(callIndexTable.name, page);
    const where = conditionsOf(search).given(pager.after, (it) => `position < ${it}`);
    const rows = await this.reader.query<CallRow>(
      search.words === undefined ? [callIndexTable] : [callIndexTable, callWordsTable],
      `select ${callIndexTable.fields} from throughline.call_index
       where position is not null and ${where.sql}
       order by position desc
       limit ${where.bind(pager.limit + 1)}`,
      where.values,
    );
    const names = await this.names.of(
      rows.flatMap((row) => Object.values(partiesOf(row)).flatMap((party) => party?.id ?? [])),
    );
    return pager.take(
      rows,
      ({ position }) => position ?? '',
      (row) => viewOf(row, names),
    );
  }
}

function conditionsOf(search: CallSearch): Conditions {
  const { callIds, principalId, sessionId, deviceId, approverIds, words, involvement } = search;
  const where = new Conditions();
  const onDevice = (id: string): string => `device_id = ${id} or ${stoppedEarly(search, where)}`;
  where
    .given(callIds, (it) => `id = any (${it})`)
    .given(principalId, (it) => `principal_id = ${it}`)
    .given(sessionId && `session-${sessionId}`, (it) => `stream = ${it}`)
    .given(deviceId, onDevice)
    .given(approverIds, (it) => `approver_id = any (${it})`)
    .named('outcome', search.outcomes)
    .tools(search.tools)
    .given(search.since?.toISOString(), (it) => `last_at >= ${it}`)
    .given(search.until?.toISOString(), (it) => `proposed_at <= ${it}`)
    .given(
      words && JSON.stringify(termsIn(words)),
      (it) => `id in (select id from throughline.call_words where terms @> ${it})`,
    );
  return involvement ? where.add(involving(involvement, where)) : where;
}

/** No event names the device of a call that was neither sent nor put up for approval, but its tool does. */
function stoppedEarly({ deviceTools }: CallSearch, where: Conditions): string {
  if (!deviceTools) return 'false';
  return `device_id is null and principal_id = ${where.bind(deviceTools.principalId)}
          and ${where.matching('tool', [deviceTools.pattern])}`;
}

function termsIn(words: string): string[] {
  const terms = termsOf(words);
  if (terms.length === 0) throw new Invalid('The search needs a word with a letter or a digit.');
  return terms;
}

/** Returns the condition for the calls that the actors asked for or decided, or that the device ran. */
export function involving({ deviceId, actorIds, since }: Involvement, where: Conditions): string {
  const actors = `${where.bind(actorIds)}::text[]`;
  return `(requester_ids ?| ${actors} or approver_id = any (${actors}) or device_id = ${where.bind(deviceId)})
          and last_at >= ${where.bind(since?.toISOString() ?? '')}`;
}

function partiesOf({ stream, askedBy, approverKind, approverId, deviceId }: CallRow) {
  const [kind = '', id = ''] = stream.split('-');
  return {
    place: { kind, id },
    askedBy,
    approver: approverKind && approverId ? { kind: approverKind, id: approverId } : null,
    device: deviceId ? { kind: 'device', id: deviceId } : null,
  };
}

function viewOf(row: CallRow, names: ReadonlyMap<string, Name>): FoundCall {
  const { id, runId, tool, excerpt, proposedAt, approval: status, outcome } = row;
  const { place, askedBy, approver, device } = partiesOf(row);
  const named = (origin: Origin | null): Party | null => origin && partyOf(origin, names);
  return {
    callId: ownIdIn(id),
    runId: ownIdIn(runId),
    place: partyOf(place, names),
    erased: excerpt === null,
    tool,
    excerpt,
    proposedAt,
    askedBy: named(askedBy),
    approval: status && { status, by: named(approver) },
    device: named(device),
    outcome,
  };
}
