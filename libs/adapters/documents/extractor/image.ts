import sharp from 'sharp';
import { unreadable, type Contents } from '../contents';

const MAX_IMAGE_EDGE = 1568;
const MAX_IMAGE_BYTES = 1_000_000;

/** The largest cameras in phones have 200 megapixels. */
const MAX_MEGAPIXELS = 250;

/** At the lowest of these qualities, even pure noise fits. */
const JPEG_QUALITIES = [85, 70, 50, 25];

/** Re-encodes every image, which drops its metadata. An animation is reduced to its first frame. */
export async function readImage(bytes: Buffer): Promise<Contents> {
  const image = sharp(bytes, { failOn: 'error', limitInputPixels: false, autoOrient: true });
  const { format, width, height, pages = 1 } = await image.metadata();
  if (width * height > MAX_MEGAPIXELS * 1e6) {
    return unreadable(
      `The image has ${width} × ${height} pixels, and the limit is ${MAX_MEGAPIXELS} megapixels. Save a smaller copy.`,
    );
  }
  if (format === 'tiff' && pages > 1)
    return unreadable(`The file is a TIFF of ${pages} pages. Save each page as an image.`);

  const { data: pixels, info: raw } = await image
    .resize(MAX_IMAGE_EDGE, MAX_IMAGE_EDGE, { fit: 'inside', withoutEnlargement: true })
    .raw()
    .toBuffer({ resolveWithObject: true });
  const scaled = (): sharp.Sharp =>
    sharp(pixels, { raw: { width: raw.width, height: raw.height, channels: raw.channels } });

  // PNG keeps the small print of a screenshot sharp.
  if (format !== 'jpeg') {
    const data = await scaled().png().toBuffer();
    if (data.length <= MAX_IMAGE_BYTES) return { kind: 'image', mediaType: 'image/png', data };
  }
  for (const quality of JPEG_QUALITIES) {
    const data = await scaled().flatten({ background: 'white' }).jpeg({ quality }).toBuffer();
    if (data.length <= MAX_IMAGE_BYTES) return { kind: 'image', mediaType: 'image/jpeg', data };
  }
  return unreadable('The image has too much detail to be compressed. Save a smaller copy.');
}
