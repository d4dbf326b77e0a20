/** Finds the calls that were dispatched to a device and have no outcome yet, oldest first. */
export abstract class OpenCalls {
  abstract of(deviceId: string): Promise<string[]>;
}
