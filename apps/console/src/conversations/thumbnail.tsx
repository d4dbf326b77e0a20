import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { Schemas } from 'throughline/client';
import { useAccount } from '../account/account';
import { visible } from '../parts/visible';

const PICTURES = /^image\/(png|jpeg|gif|webp|avif|bmp)$/;
const MAX_BYTES = 20_000_000;
const MAX_PIXELS_A_SIDE = 480;

interface Props {
  readonly of: Schemas['Attachment'];
  readonly read: () => Promise<Blob>;
  /** This stands in for a file that is no picture, or that the browser cannot decode. */
  readonly otherwise?: ReactNode;
}

/** Draws on a canvas, so that a file never gets an address of this origin at which it could run. */
export function Thumbnail({
  of: { id, name, mediaType, bytes },
  read,
  otherwise,
}: Props): ReactNode {
  const { data: picture } = useQuery({
    queryKey: ['thumbnail', id],
    queryFn: async () => shrink(await read()),
    enabled: PICTURES.test(mediaType) && bytes <= MAX_BYTES,
  });
  if (!picture) return otherwise;
  return (
    <canvas
      ref={(canvas) => canvas?.getContext('2d')?.drawImage(picture, 0, 0)}
      className="thumbnail"
      role="img"
      aria-label={visible(name)}
      width={picture.width}
      height={picture.height}
    />
  );
}

export function StoredThumbnail({ of }: Pick<Props, 'of'>): ReactNode {
  const { client, can } = useAccount();
  const read = async (): Promise<Blob> => (await client.downloadArtifact(of.id)).blob();
  return can('artifact.read') && <Thumbnail of={of} read={read} />;
}

/** A file that cannot be decoded yields null, since an error would have it downloaded again. */
async function shrink(file: Blob): Promise<ImageBitmap | null> {
  const whole = await createImageBitmap(file).catch(() => null);
  if (!whole) return null;
  const scale = Math.min(1, MAX_PIXELS_A_SIDE / Math.max(whole.width, whole.height));
  return createImageBitmap(whole, {
    resizeWidth: Math.ceil(whole.width * scale),
    resizeHeight: Math.ceil(whole.height * scale),
    resizeQuality: 'high',
  }).finally(() => whole.close());
}
