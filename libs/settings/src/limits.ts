/** The `limits` section of the configuration file, with its defaults. */
export class Limits {
  readonly approvalTtlSeconds: number = 24 * 60 * 60;
  readonly enrollmentTtlSeconds: number = 10 * 60;
  readonly handOffTtlSeconds: number = 24 * 60 * 60;
  readonly callTimeoutSeconds: number = 300;
  /** How long a call in flight waits for its device to reconnect. */
  readonly linkGraceSeconds: number = 30;
  /** A link that has not answered a ping by the time of the next one is dropped. */
  readonly linkPingSeconds: number = 15;
  /** How long a model may send nothing. */
  readonly modelSilenceSeconds: number = 120;
  readonly stepsPerRun: number = 50;
  readonly failedSignInsPerMinute: number = 100;
  /** How much a stream's reader may leave unread before it is dropped. */
  readonly streamBufferBytes: number = 4 * 1024 * 1024;
}
