import { randomBytes } from 'node:crypto';
import sharp from 'sharp';
import { resultWithParts } from './results';

/** The parts that a host gets after the answer, if each of these files is an artifact of the call. */
async function partsFor(type, mimeType, files) {
  const content = files.map((_, n) => ({ type, mimeType, artifactId: String(n) }));
  const answer = { status: 'succeeded', output: { content } };
  const result = await resultWithParts(answer, async (id) => files[id].toString('base64'));
  return result.content.slice(1);
}

it('scales an image that would overflow the buffer of a host', async () => {
  const raw = { width: 1700, height: 640, channels: 3 };
  const png = await sharp(randomBytes(1700 * 640 * 3), { raw })
    .png({ compressionLevel: 0 })
    .toBuffer();
  const [{ data, mimeType }] = await partsFor('image', 'image/png', [png]);
  const { format, width } = await sharp(Buffer.from(data, 'base64')).metadata();
  expect([mimeType, format, width]).toEqual(['image/jpeg', 'jpeg', 1568]);
});

it('names the artifact of a file for which an answer has no more room', async () => {
  const sounds = [2e6, 2e6, 50].map((bytes) => randomBytes(bytes));
  const [first, second, third] = await partsFor('audio', 'audio/wav', sounds);
  const whole = (bytes) => ({
    type: 'audio',
    mimeType: 'audio/wav',
    data: bytes.toString('base64'),
  });
  expect([first, third]).toEqual([whole(sounds[0]), whole(sounds[2])]);
  expect(JSON.parse(second.text)).toMatchObject({
    artifactId: '1',
    omitted: expect.stringMatching(/4 MiB/),
  });
});
