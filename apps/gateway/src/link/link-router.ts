import { Injectable } from '@nestjs/common';
import type { Observable } from 'rxjs';
import { LiveFeed, Topics } from '#libs/eventing';
import { sessionEvents } from '#libs/sessions';

/** Routes the feed's events to this node's links. This is how a worker reaches a device. */
@Injectable()
export class LinkRouter {
  private readonly dispatches = new Topics<string>();
  private readonly settlements = new Topics<void>();

  constructor(feed: LiveFeed) {
    feed.ofKind(sessionEvents).subscribe(({ type, data }) => {
      if (type === 'tool.dispatched' && data.device)
        this.dispatches.publish(data.device.id, data.callId);
      if (type === 'tool.settled') this.settlements.publish(data.callId);
    });
  }

  dispatchedTo(deviceId: string): Observable<string> {
    return this.dispatches.of(deviceId);
  }

  settlementOf(callId: string): Observable<void> {
    return this.settlements.of(callId);
  }
}
