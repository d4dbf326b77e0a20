import type { CommandBus } from '@nestjs/cqrs';
import type { Subscription } from 'rxjs';
import {
  Invalid,
  NotFound,
  type ConfirmFrame,
  type Credential,
  type DeviceFrame,
  type ResultFrame,
  type UnstartedFrame,
} from '#libs/contracts';
import { KeyedMutex } from '#libs/platform/concurrency';
import { ConfirmCall, RecheckCall, RecordResult, addressOf, type Drafts } from '#libs/sessions';
import type { LinkRouter } from './link-router';
import type { LinkSocket } from './link-socket';

interface OpenCall {
  /** The device has the call, from this link or an earlier one, and has not answered. */
  isHeld: boolean;
  isSent: boolean;
  readonly settlement: Subscription;
}

/** Carries calls to the device of one link, and their results back. Each call is sent at most once. */
export class CallRelay {
  private readonly calls = new Map<string, OpenCall>();
  /** The device may answer these, even if the log has lost them to an erasure or a restore. */
  private readonly ended = new Set<string>();
  private readonly mutex = new KeyedMutex();

  constructor(
    private readonly device: Credential,
    private readonly epoch: number,
    private readonly socket: LinkSocket,
    private readonly commands: CommandBus,
    private readonly router: LinkRouter,
    private readonly drafts: Drafts,
  ) {}

  dispatched(callId: string): Promise<void> {
    return this.mutex.run(callId, async () => {
      const call = this.watch(callId);
      if (!call || call.isSent) return;
      const frame = await this.commands.execute(
        new RecheckCall(callId, this.device.id, this.epoch),
      );
      if (!frame || !this.calls.has(callId)) return;
      Object.assign(call, { isHeld: true, isSent: true });
      this.socket.send(frame);
    });
  }

  /** The device says that it has this call from an earlier link. */
  held(callId: string): void {
    const call = this.watch(callId);
    if (call) call.isHeld = true;
  }

  /** If the call was settled without the device's answer, this asks the device what it knows. */
  settled(callId: string): void {
    const call = this.calls.get(callId);
    const isAnswered = call?.isSent && !call.isHeld;
    if (!isAnswered && !this.ended.has(callId)) {
      this.ended.add(callId);
      this.socket.send({ type: call?.isHeld ? 'cancel' : 'inquiry', callId });
    }
    this.forget(callId);
  }

  async confirm(frame: ConfirmFrame): Promise<void> {
    const { callId } = frame;
    const remainingMs = this.calls.get(callId)?.isSent
      ? await this.commands.execute(new ConfirmCall(this.device, this.epoch, frame))
      : 0;
    this.socket.send({ type: 'confirmation', callId, remainingMs });
  }

  progress({ callId, text }: Extract<DeviceFrame, { type: 'progress' }>): void {
    const call = this.calls.get(callId);
    if (!call?.isSent || !call.isHeld) return;
    this.drafts.publish({
      type: 'tool.progress',
      data: { runId: addressOf('call', callId).runId, callId, text },
    });
  }

  async answer(frame: ResultFrame | UnstartedFrame): Promise<void> {
    const call = this.calls.get(frame.callId);
    if (call) call.isHeld = false;
    await this.commands.execute(new RecordResult(this.device, frame)).catch((error: unknown) => {
      if (!(error instanceof NotFound)) throw error;
      if (!this.ended.has(frame.callId))
        throw new Invalid('frame.callId: no such call was sent to this device.');
    });
    this.socket.send({ type: 'ack', callId: frame.callId });
  }

  close(): void {
    for (const callId of this.calls.keys()) this.forget(callId);
  }

  private watch(callId: string): OpenCall | undefined {
    if (!this.calls.has(callId) && !this.socket.closed.aborted) {
      const settlement = this.router.settlementOf(callId).subscribe(() => {
        this.settled(callId);
      });
      this.calls.set(callId, { isHeld: false, isSent: false, settlement });
    }
    return this.calls.get(callId);
  }

  private forget(callId: string): void {
    this.calls.get(callId)?.settlement.unsubscribe();
    this.calls.delete(callId);
  }
}
