import { ApiError, type Client, type Schemas } from '#libs/client';
import { listing, tableOf, type JsonOption, type Output } from '../output';
import { confirm, hasTerminal, remark } from '../terminal';
import type { Command } from './command';
import { nonEmptyWords } from './options';

type Item = Schemas['IssuedItem'];

export interface RevokeOptions extends JsonOption {
  readonly keep?: string[];
  readonly keepAll?: boolean;
  readonly dryRun?: boolean;
  readonly yes?: boolean;
}

interface Target {
  readonly kind: 'key' | 'device';
  readonly id: string;
  /** This is the id or slug as the user typed it. */
  readonly name: string;
}

const COLUMNS = { ID: 'id', KIND: 'kind', NAME: 'name', 'ISSUED BY': 'issuedBy' } as const;

export function withRevokeOptions(command: Command): Command {
  return command
    .option(
      '--keep <ids>',
      'spare these comma-separated items, and what they issued',
      nonEmptyWords,
    )
    .option('--keep-all', 'spare all that it issued')
    .conflictsWith('keep')
    .option('--dry-run', 'only list what would be revoked with it')
    .option('--yes', 'do not ask for confirmation');
}

export async function revoke(
  client: Client,
  target: Target,
  options: RevokeOptions,
): Promise<Output> {
  const { kind, id, name } = target;
  const items = await issuedBy(client, target, options);
  const keep = options.keepAll ? items?.map((item) => item.id) : options.keep;
  const going = without(keep ?? [], items ?? []);
  if (options.dryRun) return listing(going, `Nothing else would go with ${name}.`, COLUMNS);

  const mayAsk = hasTerminal() && !options.json && !options.yes;
  // The id is read from the token, because a thief may have used up its rate limit.
  const isOwn = client.token?.split('_')[2] === id;
  // A script that replaces its own token must not lose the new token that it has just issued.
  const signsOut = isOwn && !mayAsk && !options.yes && !keep;
  if (going.length > 0) {
    const heading = signsOut
      ? `This ${kind} is your own, so it only signs out. These stay until it is revoked again:`
      : `Revoking ${name} also revokes these, unless --keep or --keep-all spares them:`;
    remark(`${heading}\n\n${tableOf(going, COLUMNS)}\n`);
  }
  const takesMore = !items || going.length > 0;
  if (mayAsk && takesMore && !(await confirm('Revoke them all?')))
    throw new Error('Nothing was revoked.');
  const kept = signsOut ? undefined : (keep ?? []);
  const json = await (kind === 'key' ? client.revokeKey(id, kept) : client.revokeDevice(id, kept));
  return { json, text: `Revoked ${name}.` };
}

/** The list comes from a read model, and a revocation must not wait for one that is behind. */
async function issuedBy(
  client: Client,
  { kind, id }: Target,
  { dryRun, keepAll }: RevokeOptions,
): Promise<readonly Item[] | undefined> {
  try {
    return (await client.request('get', `/v1/${kind}s/{id}/issued`, { id })).items;
  } catch (error) {
    if (dryRun || keepAll || !(error instanceof ApiError && error.status === 503)) throw error;
    remark(`What this ${kind} issued goes with it, but cannot be listed now. ${error.message}`);
    return undefined;
  }
}

/** Each item follows its issuer in the list, so one pass finds all that a kept item issued. */
function without(keep: readonly string[], items: readonly Item[]): Item[] {
  const kept = new Set(keep);
  for (const { id, issuedBy } of items) if (kept.has(issuedBy)) kept.add(id);
  return items.filter(({ id }) => !kept.has(id));
}
