import type { Dirent } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { basename } from 'node:path';
import { getSystemErrorMap } from 'node:util';
import { readDocument } from '#libs/adapters/documents';
import type { Client, LocalTool } from '#libs/client';
import { MAX_OUTPUT_BYTES } from '#libs/contracts';
import type { Json } from '#libs/platform/json';
import type { Redact } from '#libs/settings';
import { assertKeepsSecrets } from './file-secrets';
import { replaceFile, withFile, type Replacing } from './files';
import { localTool } from './local-tool';
import { withFolder } from './open-folder';
import type { SharedFolder } from './shared-folder';
import { downloadFile, uploadFile } from './transfers';

const MAX_ENTRIES = 2000;
const TRANSFER_TIMEOUT_MS = 60 * 60 * 1000;

const PATH = {
  type: 'string',
  description: 'Relative to the shared folder, which is "."',
} as const;

export function fileTools(folder: SharedFolder, redact: Redact): LocalTool[] {
  return [
    localTool({
      name: 'list_dir',
      effect: 'read',
      description: 'List a folder within the shared folder.',
      arguments: { required: { path: PATH } },
      run: ({ path }) => within(folder, path, listDir),
    }),
    localTool({
      name: 'read_file',
      effect: 'read',
      description:
        'Read a file in the shared folder: text, the extracted text of a PDF or Word file, or an image.',
      arguments: { required: { path: PATH } },
      run: ({ path }) => within(folder, path, readFile),
    }),
    localTool({
      name: 'write_file',
      effect: 'write',
      description: 'Create or replace a text file in the shared folder, and any folders above it.',
      arguments: { required: { path: PATH, content: { type: 'string' } } },
      run: ({ path, content }, { signal }) =>
        within(folder, path, (file) => writeText(file, content, keepingSecrets(redact, signal))),
    }),
  ];
}

/** The bytes go between the folder and the core over HTTP. A call holds only the artifact's id. */
export function transferTools(
  folder: SharedFolder,
  redact: Redact,
  core: () => Client,
): LocalTool[] {
  return [
    localTool({
      name: 'upload_file',
      effect: 'read',
      needs: ['artifact.write'],
      timeoutMs: TRANSFER_TIMEOUT_MS,
      description:
        'Store any file of the shared folder as an artifact, for the user or another device to download.',
      arguments: { required: { path: PATH } },
      run: ({ path }, { callId, signal }) =>
        within(folder, path, async (file) => {
          const upload = { name: basename(path), callId, signal };
          const { id, name, bytes, sha256 } = await uploadFile(core(), file, upload, redact);
          return { artifactId: id, name, bytes, sha256 };
        }),
    }),
    localTool({
      name: 'download_file',
      effect: 'write',
      needs: ['artifact.read'],
      timeoutMs: TRANSFER_TIMEOUT_MS,
      description: 'Create or replace a file in the shared folder with the bytes of an artifact.',
      arguments: {
        required: { path: PATH, artifactId: { type: 'string', pattern: '^[0-9a-f]+$' } },
      },
      run: ({ path, artifactId: id }, { signal }) =>
        within(folder, path, async (file) => {
          const artifact = await core().request('get', '/v1/artifacts/{id}', { id, signal });
          await downloadFile(core(), artifact, file, keepingSecrets(redact, signal));
          return { bytes: artifact.bytes, sha256: artifact.sha256 };
        }),
    }),
  ];
}

function within(
  folder: SharedFolder,
  path: string,
  use: (realPath: string) => Promise<Json>,
): Promise<Json> {
  return folder.resolve(path).then(use).catch(withoutRealPath);
}

async function listDir(real: string): Promise<Json> {
  const all = await withFolder(real, async (folder) => {
    const found = await readdir(folder.path, { withFileTypes: true });
    await folder.assertInPlace();
    return found;
  });
  const entries = all
    .map((entry) => ({ name: entry.name, type: typeOf(entry) }))
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .slice(0, MAX_ENTRIES);
  const omitted = all.length - entries.length;
  return omitted > 0 ? { entries, omitted } : { entries };
}

function typeOf(entry: Dirent): string {
  if (entry.isSymbolicLink()) return 'symlink';
  if (entry.isDirectory()) return 'folder';
  return entry.isFile() ? 'file' : 'other';
}

async function readFile(file: string): Promise<Json> {
  const contents = await withFile(file, ({ source }) => readDocument(source));
  if (contents.kind === 'unreadable') throw new Error(contents.reason);
  if (contents.kind === 'image') {
    const data = Buffer.from(contents.data).toString('base64');
    return { content: [{ type: 'image', mimeType: contents.mediaType, data }] };
  }
  const { text, extractedFrom, warning } = contents;
  if (Buffer.byteLength(text) > MAX_OUTPUT_BYTES) {
    throw new Error(
      `The file's text is too large: the limit is ${MAX_OUTPUT_BYTES} bytes. Store it with upload_file, and read that in parts with artifact.read.`,
    );
  }
  return { ...(extractedFrom && { extractedFrom }), ...(warning && { warning }), content: text };
}

function keepingSecrets(redact: Redact, signal: AbortSignal): Replacing {
  return { signal, check: (draft, file) => assertKeepsSecrets(draft, file, redact) };
}

async function writeText(file: string, content: string, replacing: Replacing): Promise<Json> {
  if (!content.isWellFormed())
    throw new Error('The content holds a lone surrogate, which UTF-8 cannot store.');
  await replaceFile(file, content, replacing);
  return { bytes: Buffer.byteLength(content) };
}

/** A system error's own message would tell the agent where the folder lies. */
function withoutRealPath(error: unknown): never {
  const { errno } = error as NodeJS.ErrnoException;
  const [code, meaning] = getSystemErrorMap().get(errno ?? 0) ?? [];
  throw code ? new Error(`${code}: ${meaning ?? ''}`) : error;
}
