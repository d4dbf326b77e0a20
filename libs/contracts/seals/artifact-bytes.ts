import { createCipheriv, createHash, type Cipher } from 'node:crypto';
import { z } from 'zod';
import { jsonIn } from './lines';

/** This is what the log says of an artifact's bytes. */
export interface ListedArtifact {
  readonly id: string;
  readonly name: string;
  readonly bytes: number;
  readonly sha256: string;
  /** The bytes hold a credential, so an export has them only under the deployment key. */
  readonly isEncrypted: boolean;
}

/** A piece is one line of an export, with a part of an artifact's bytes. */
export interface Piece {
  readonly artifact: string;
  readonly offset: number;
  readonly bytes: Buffer;
}

/** This is the part of the deployment key that an export needs. */
export interface KeyedHasher {
  keyedHash(purpose: string, text: string): string;
}

export const PIECE_BYTES = 48 * 1024;

const piece = z.strictObject({ artifact: z.string(), offset: z.int().min(0), base64: z.string() });

/** A line is nearly always as `lineOfPiece` wrote it, and then needs no parser, which is much faster. */
const AS_WRITTEN = /^\{"artifact":"(\w+)","offset":(0|[1-9]\d{0,14}),"base64":"([\w+/=]*)"\}\r?$/;

export function lineOfPiece({ artifact, offset, bytes }: Piece): string {
  return `{"artifact":"${artifact}","offset":${offset},"base64":"${bytes.toString('base64')}"}\n`;
}

export function pieceIn(text: string): Piece | undefined {
  const match = AS_WRITTEN.exec(text);
  const { data } = piece.safeParse(
    match ? { artifact: match[1], offset: Number(match[2]), base64: match[3] } : jsonIn(text),
  );
  if (!data) return undefined;
  const { artifact, offset, base64 } = data;
  // A substring would keep its whole line in memory for as long as anybody keeps the id.
  return { artifact: structuredClone(artifact), offset, bytes: Buffer.from(base64, 'base64') };
}

/**
 * The same cipher encrypts and decrypts. Each artifact has a key of its own and never changes, so
 * the counter can begin at zero. The digest in the sealed log takes the place of a tag.
 */
export function artifactCipher(key: KeyedHasher, artifactId: string): Cipher {
  const ownKey = Buffer.from(key.keyedHash('exported artifact', artifactId), 'hex');
  return createCipheriv('aes-256-ctr', ownKey, Buffer.alloc(16));
}

/** Compares exported bytes with the log as they come. Without the key, only the length of encrypted ones counts. */
export class BytesCheck {
  length = 0;
  private readonly hash = createHash('sha256');
  private readonly cipher: Cipher | undefined;

  constructor(
    readonly artifact: ListedArtifact,
    key: KeyedHasher | undefined,
  ) {
    this.cipher = artifact.isEncrypted && key ? artifactCipher(key, artifact.id) : undefined;
  }

  take(bytes: Uint8Array): void {
    this.length += bytes.length;
    this.hash.update(this.cipher?.update(bytes) ?? bytes);
  }

  /** Returns what is wrong with the bytes, if anything. It completes "The artifact …". */
  finish(): string | undefined {
    const { bytes, sha256, isEncrypted } = this.artifact;
    if (this.length !== bytes) return `has ${this.length} bytes, where the log says ${bytes}`;
    if ((isEncrypted && !this.cipher) || this.hash.digest('hex') === sha256) return undefined;
    return 'has been altered: it does not match its SHA-256 in the log';
  }
}
