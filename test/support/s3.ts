import { freePort } from './ports';
import { serve } from './programs';
import { scratchFile, scratchFolder } from './scratch';
import { until } from './until';

/** This bit of a file's mode marks a folder in Go. */
const IS_FOLDER = 1 << 31;

const credentials = { accessKeyId: 'tester', secretAccessKey: 'the secret of the tester' };

/** A real SeaweedFS on loopback, which checks signatures, with one bucket. */
export async function startS3() {
  const flags = [];
  for (const part of ['master', 'volume', 'filer', 's3'])
    flags.push(`-${part}.port=${await freePort()}`, `-${part}.port.grpc=${await freePort()}`);
  const portOf = (part) =>
    Number(flags.find((it) => it.startsWith(`-${part}.port=`)).split('=')[1]);
  const port = portOf('s3');
  const identity = {
    name: 'tester',
    credentials: [{ accessKey: credentials.accessKeyId, secretKey: credentials.secretAccessKey }],
    actions: ['Admin', 'Read', 'Write', 'List'],
  };
  await serve(
    'seaweedfs',
    [
      ...['server', '-ip=127.0.0.1', '-ip.bind=127.0.0.1', `-dir=${scratchFolder()}`],
      ...[
        '-master.telemetry=false',
        '-master.volumeSizeLimitMB=64',
        '-volume.max=100',
        '-volume.minFreeSpace=0',
      ],
      ...[
        '-s3',
        '-s3.port.iceberg=0',
        `-s3.config=${scratchFile('s3.json', JSON.stringify({ identities: [identity] }))}`,
      ],
      ...flags,
    ],
    port,
    'SIGKILL',
  );
  const config = {
    endpoint: `http://127.0.0.1:${port}`,
    bucket: 'files',
    prefix: 'ours/',
    ...credentials,
  };
  // The store's filer shows a bucket as a folder, which spares the tests a costly S3 client.
  const bucket = `http://127.0.0.1:${portOf('filer')}/buckets/${config.bucket}/`;
  await until(async () => (await fetch(bucket, { method: 'POST' }).catch(() => undefined))?.ok);
  const keys = async (prefix = '') => {
    const listing = await fetch(bucket + prefix, { headers: { accept: 'application/json' } });
    const found = [];
    for (const { FullPath, Mode } of (await listing.json()).Entries ?? []) {
      const key = prefix + FullPath.split('/').at(-1);
      found.push(...(Mode & IS_FOLDER ? await keys(`${key}/`) : [key]));
    }
    return found;
  };
  const read = async (key) => Buffer.from(await (await fetch(bucket + key)).arrayBuffer());
  return { config, keys, read };
}
