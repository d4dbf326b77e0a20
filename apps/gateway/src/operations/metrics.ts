import { Injectable } from '@nestjs/common';
import { QueryBus } from '@nestjs/cqrs';
import { Counter, Gauge, Histogram, Registry, collectDefaultMetrics } from 'prom-client';
import { ProjectionControl, Streams } from '#libs/eventing';
import { endingsIn } from '#libs/sessions';
import { CountActiveRuns } from '#projections';
import { LinkServer } from '../link/link-server';
import { EventStreams } from '../streaming/event-streams';

@Injectable()
export class Metrics {
  private readonly registry = new Registry();

  constructor(
    streams: Streams,
    projections: ProjectionControl,
    queries: QueryBus,
    eventStreams: EventStreams,
    links: LinkServer,
  ) {
    // At its default precision, watching the event loop would be most of an idle node's work.
    collectDefaultMetrics({ register: this.registry, eventLoopMonitoringPrecision: 200 });
    // These three are gauges named like counters, which Prometheus's own check refuses.
    for (const kind of ['handles', 'requests', 'resources'])
      this.registry.removeSingleMetric(`nodejs_active_${kind}_total`);
    this.countAppends(streams);

    this.gauge('throughline_open_streams', 'Event streams that this node serves.', [], (gauge) => {
      gauge.set(eventStreams.count);
    });
    this.gauge('throughline_open_links', 'Device links that this node holds.', [], (gauge) => {
      gauge.set(links.count);
    });
    this.gauge(
      'throughline_projection_lag_seconds',
      'Age of the oldest event that a projection has yet to take.',
      ['projection'],
      async (gauge) => {
        for (const { name, lagSeconds } of await projections.status())
          gauge.set({ projection: name }, lagSeconds);
      },
    );
    this.gauge(
      'throughline_runs',
      'Active runs of the whole deployment.',
      ['status'],
      async (gauge) => {
        for (const { status, count } of await queries.execute(new CountActiveRuns()))
          gauge.set({ status }, count);
      },
    );
  }

  render(): Promise<string> {
    return this.registry.metrics();
  }

  private countAppends({ appended }: Streams): void {
    const registers = [this.registry];
    const duration = new Histogram({
      name: 'throughline_append_duration_seconds',
      help: "From handing this node's events to the store until they are stored, with any retries.",
      buckets: [0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5],
      registers,
    });
    const ended = new Counter({
      name: 'throughline_runs_ended_total',
      help: 'Runs whose end this node has stored.',
      labelNames: ['status'],
      registers,
    });
    appended.subscribe(({ events, seconds }) => {
      duration.observe(seconds);
      for (const { status } of endingsIn(events)) ended.inc({ status });
    });
  }

  private gauge(
    name: string,
    help: string,
    labelNames: string[],
    measure: (gauge: Gauge) => Promise<void> | void,
  ): void {
    const gauge: Gauge = new Gauge({
      name,
      help,
      labelNames,
      registers: [this.registry],
      collect: () => measure(gauge),
    });
  }
}
