import { Invalid, MAX_HELLO_BYTES, deviceFrame, type DeviceFrame } from '#libs/contracts';
import { UnacceptableJson, parseJson } from '#libs/platform/json';

/** A close frame has room for this many bytes of reason. */
const REASON_BYTES = 123;

/** Parsed values take far more memory than their text. A valid 1 MiB output has fewer than this. */
const MAX_VALUES = 530_000;

/** The first frame has a hello's size limit, since its sender is not authenticated yet. */
export function parseFrame(data: Buffer, isBinary: boolean, isFirst: boolean): DeviceFrame {
  if (isBinary) throw new Invalid('A frame must be text, not binary.');
  if (isFirst && data.length > MAX_HELLO_BYTES)
    throw new Invalid(`The hello frame is over the limit of ${MAX_HELLO_BYTES} bytes.`);
  let parsed;
  try {
    parsed = deviceFrame.safeParse(parseJson(data, { maxValues: MAX_VALUES }));
  } catch (error) {
    throw error instanceof UnacceptableJson ? new Invalid(`The frame ${error.message}.`) : error;
  }
  if (!parsed.success) {
    const [issue] = parsed.error.issues;
    throw new Invalid(
      `${['frame', ...(issue?.path ?? [])].join('.')}: ${issue?.message ?? 'is not valid'}`,
    );
  }
  return parsed.data;
}

/** Cuts between characters, since a reason that is not valid UTF-8 fails the whole close. */
export function closeReason(text: string): Buffer {
  const reason = Buffer.alloc(REASON_BYTES);
  return reason.subarray(0, reason.write(text));
}
