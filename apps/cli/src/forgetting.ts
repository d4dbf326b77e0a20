import { ApiError, type Client } from '#libs/client';
import { isJsonObject } from '#libs/platform/json';
import { lines } from './output';
import { PROGRAM, oneLine, shortened } from './terminal';

export const WHAT_STAYS = `These sessions wrote it or were given it. What was said in them stays until "${PROGRAM} sessions delete" erases them:`;

export async function describeQuotes(client: Client, id: string): Promise<string | undefined> {
  const { quotedBy } = await client.request('get', '/v1/memories/{id}/quotes', { id });
  if (quotedBy.length === 0) return undefined;
  const maySeeTitles = (await client.me()).scopes.includes('session.read');
  let text = WHAT_STAYS;
  for (const sessionId of quotedBy) {
    const title = maySeeTitles ? (await client.getSession(sessionId)).title : null;
    text += `\n  ${sessionId}  ${oneLine(title ?? '')}`;
  }
  return text;
}

/** The arguments of `memory.forget` are only an id, so its approver is also told what that stands for. */
export async function describeForgetting(
  client: Client,
  call: { readonly tool: string; readonly arguments: unknown },
): Promise<string | undefined> {
  const id = isJsonObject(call.arguments) ? call.arguments.id : undefined;
  if (call.tool !== 'memory.forget' || typeof id !== 'string') return undefined;
  try {
    const { kind, title, text } = await client.request('get', '/v1/memories/{id}', { id });
    const name = oneLine(shortened(title ?? text, 200));
    return lines(`This erases a ${kind} for good: ${name}`, await describeQuotes(client, id));
  } catch (error) {
    if (error instanceof ApiError) return `The memory cannot be shown. ${error.message}`;
    throw error;
  }
}
