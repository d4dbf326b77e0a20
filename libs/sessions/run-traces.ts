import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import type { SessionEvent } from '#libs/contracts';
import { endingOf } from '#libs/engine';
import { Streams, type Recorded } from '#libs/eventing';
import { Background } from '#libs/platform/concurrency';
import { Log } from '#libs/platform/logging';
import { Tracing, type OpenSpan } from '#libs/platform/tracing';
import { endingsIn } from './session';
import { Transcripts } from './transcripts';

/**
 * A run may pass through several nodes, and wait for a day in none. So its spans are not kept open
 * anywhere: the node that stores its end makes them from its events, with their recorded times.
 */
@Injectable()
export class RunTraces implements OnModuleDestroy {
  private readonly background: Background;

  constructor(streams: Streams, transcripts: Transcripts, tracing: Tracing, log: Log) {
    this.background = new Background(log.failure('could not trace a run'));
    if (!tracing.isOn) return;
    streams.appended.subscribe(({ events }) => {
      for (const { runId } of endingsIn(events)) {
        this.background.run(async () => {
          traceRun(tracing, await transcripts.eventsOfRun(runId));
        });
      }
    });
  }

  onModuleDestroy(): Promise<void> {
    return this.background.stop();
  }
}

type Attributes = Record<string, string>;

/** A run's span holds its calls, and a call's span holds its approvals and dispatches. */
function traceRun(tracing: Tracing, events: readonly Recorded<SessionEvent>[]): void {
  const spans = new Map<string, OpenSpan | undefined>();
  for (const event of events) {
    const { type, data } = event;
    const at = new Date(event.at);
    /** A span has the attribute `throughline.<name>.id`, unless it is given others. */
    const open = (id: string, name: string, parent?: string, attributes?: Attributes): void => {
      attributes ??= { [`throughline.${name}.id`]: id };
      spans.set(id, tracing.span(name, { parent, at, attributes }));
    };
    const within = (id: string): string | undefined => spans.get(id)?.traceparent;
    const close = (id: string, result: string, failed: boolean): void => {
      spans.get(id)?.end({ at, failed, attributes: { 'throughline.result': result } });
    };

    const ending = endingOf(event);
    if (ending) {
      close(ending.runId, ending.status, ending.status === 'FAILED');
    } else if (type === 'run.queued') {
      open(data.runId, 'run', data.traceparent);
    } else if (type === 'tool.proposed') {
      open(data.callId, 'call', within(data.runId), {
        'throughline.call.id': data.callId,
        'throughline.tool': toolNameIn(data.tool),
      });
    } else if (type === 'approval.requested') {
      open(data.approvalId, 'approval', within(data.callId));
    } else if (type === 'approval.resolved') {
      close(data.approvalId, data.status, false);
    } else if (type === 'tool.dispatched') {
      const device: Attributes = data.device ? { 'throughline.device.id': data.device.id } : {};
      open(`${data.callId} dispatch`, 'dispatch', within(data.callId), device);
    } else if (type === 'tool.stranded') {
      close(`${data.callId} dispatch`, 'stranded', true);
      spans.delete(`${data.callId} dispatch`);
    } else if (type === 'tool.settled') {
      const failed = ['failed', 'unavailable', 'uncertain'].includes(data.outcome);
      for (const id of [`${data.callId} dispatch`, data.callId]) close(id, data.outcome, failed);
    }
  }
}

/** An agent can propose any text as a name, and text stays out of traces. */
function toolNameIn(proposed: string): string {
  return /^[\w.-]{1,200}$/.test(proposed) ? proposed : '(not a name)';
}
