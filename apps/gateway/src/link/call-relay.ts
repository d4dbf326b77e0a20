import type { CommandBus } from '@nestjs/cqrs';
import type { Subscription } from 'rxjs';
import { Invalid, NotFound } from '#libs/eventing';
import type { Credential } from '#libs/identity';
import type { DeviceFrame, ResultFrame } from '#libs/protocol';
import { addressOf, type Drafts } from '#libs/sessions';
import { ClearCall, RecordResult } from '#libs/tools';
import type { LinkSocket } from './link-socket';
import type { Switchboard } from './switchboard';

/** Carries calls to the device of one link, and their results back. Each call is sent at most once. */
export class CallRelay {
  private readonly calls = new Map<
    string,
    { state: 'clearing' | 'sent' | 'answered'; watch: Subscription }
  >();

  constructor(
    private readonly device: Credential,
    private readonly epoch: number,
    private readonly socket: LinkSocket,
    private readonly commands: CommandBus,
    private readonly switchboard: Switchboard,
    private readonly drafts: Drafts,
  ) {}

  async dispatched(callId: string): Promise<void> {
    if (this.calls.has(callId) || this.socket.closed.aborted) return;
    const watch = this.switchboard.settlementOf(callId).subscribe(() => {
      // Settled without the device's answer, so it is no longer wanted.
      if (this.calls.get(callId)?.state === 'sent') this.socket.send({ type: 'cancel', callId });
      this.forget(callId);
    });
    this.calls.set(callId, { state: 'clearing', watch });

    const frame = await this.commands.execute(new ClearCall(callId, this.device.id, this.epoch));
    const call = this.calls.get(callId);
    if (call?.state !== 'clearing') return;
    if (frame) {
      call.state = 'sent';
      this.socket.send(frame);
    } else {
      this.forget(callId);
    }
  }

  awaits(callId: string): boolean {
    return this.calls.has(callId);
  }

  progress({ callId, text }: Extract<DeviceFrame, { type: 'progress' }>): void {
    if (this.calls.get(callId)?.state !== 'sent') return;
    this.drafts.publish({
      type: 'tool.progress',
      data: { runId: addressOf('call', callId).runId, callId, text },
    });
  }

  async result(frame: ResultFrame): Promise<void> {
    const call = this.calls.get(frame.callId);
    if (call) call.state = 'answered';
    await this.commands.execute(new RecordResult(this.device, frame)).catch((error: unknown) => {
      throw error instanceof NotFound
        ? new Invalid('frame.callId: no such call was sent to this device.')
        : error;
    });
    this.socket.send({ type: 'ack', callId: frame.callId });
  }

  close(): void {
    for (const callId of this.calls.keys()) this.forget(callId);
  }

  private forget(callId: string): void {
    this.calls.get(callId)?.watch.unsubscribe();
    this.calls.delete(callId);
  }
}
