import type { DataFolder, Settings } from '#libs/settings';
import type { Blobs } from './blobs';
import { FolderBlobs } from './folder-blobs';

export * from './blobs';

export function artifactsFolder(dataFolder: DataFolder): string {
  return dataFolder.pathOf('artifacts');
}

export async function openBlobs(settings: Pick<Settings, 's3' | 'dataFolder'>): Promise<Blobs> {
  const { s3, dataFolder } = settings;
  if (!s3) return new FolderBlobs(artifactsFolder(dataFolder));
  // The SDK is large, and most deployments never need it.
  const { S3Blobs } = await import('./s3-blobs.js');
  return new S3Blobs(s3, dataFolder.pathOf('spool'));
}
