import { readDocument, sourceOf } from '#libs/adapters/documents';
import { isJsonObject, type JsonObject } from '#libs/platform/json';
import { messageOf } from '#libs/platform/logging';

/** One answer holds at most this much base64, because hosts disconnect at a message of 10 MB. */
const BUDGET_MIB = 4;

/** Returns the base64 of one of the call's files. */
export type Download = (artifactId: string) => Promise<string>;

/** Gives each part the bytes of its artifact, or else says in `omitted` why it has none. */
export async function withFiles(
  parts: readonly JsonObject[],
  download: Download,
): Promise<JsonObject[]> {
  let room = BUDGET_MIB * 1024 * 1024;
  let filesLeft = parts.filter((part) => typeof holderIn(part).artifactId === 'string').length;

  const fill = async (holder: JsonObject, field: string): Promise<JsonObject> => {
    const { artifactId, ...rest } = holder;
    if (typeof artifactId !== 'string') return holder;
    const share = room / filesLeft;
    filesLeft -= 1;
    try {
      const original = await download(artifactId);
      const isLargeImage = holder.type === 'image' && original.length > share;
      const { base64, ...changed } = isLargeImage ? await scaled(original) : { base64: original };
      if (base64.length > room)
        return { ...holder, omitted: `The bytes do not fit the ${BUDGET_MIB} MiB of one answer.` };
      room -= base64.length;
      return { ...rest, ...changed, [field]: base64 };
    } catch (error) {
      return { ...holder, omitted: `The bytes could not be read. ${messageOf(error)}` };
    }
  };

  const filled: JsonObject[] = [];
  for (const part of parts) {
    const holder = holderIn(part);
    if (holder === part) filled.push(await fill(part, 'data'));
    else filled.push({ ...part, resource: await fill(holder, 'blob') });
  }
  return filled;
}

function holderIn(part: JsonObject): JsonObject {
  return part.type === 'resource' && isJsonObject(part.resource) ? part.resource : part;
}

/** An image that cannot be made smaller stays as it is. */
async function scaled(base64: string): Promise<{ base64: string; mimeType?: string }> {
  const bytes = Buffer.from(base64, 'base64');
  const image = await readDocument(sourceOf(bytes));
  return image.kind === 'image' && image.data.length < bytes.length
    ? { base64: Buffer.from(image.data).toString('base64'), mimeType: image.mediaType }
    : { base64 };
}
