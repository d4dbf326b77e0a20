import {
  ROOT_CONTEXT,
  SpanKind,
  SpanStatusCode,
  defaultTextMapGetter,
  defaultTextMapSetter,
  trace,
  type Attributes,
  type TextMapPropagator,
  type Tracer,
} from '@opentelemetry/api';

interface SpanStart {
  /** The parent is a W3C `traceparent`. Without one, the span begins a trace. */
  readonly parent: string | undefined;
  readonly at?: Date;
  readonly isRequest?: boolean;
  /** Attributes hold only ids and codes, as logs do. */
  readonly attributes: Attributes;
}

export interface OpenSpan {
  readonly traceparent: string;
  end(ending: { at?: Date; failed: boolean; attributes?: Attributes }): void;
}

interface Pipeline {
  readonly tracer: Tracer;
  readonly propagator: TextMapPropagator;
  readonly shutdown: () => Promise<void>;
}

/** Sends spans over OTLP. A span's parent is passed explicitly, as it is often on another node. */
export class Tracing {
  /** The SDK is loaded only if tracing is on. It reads the usual `OTEL_` variables itself. */
  static async start(isOn: boolean): Promise<Tracing> {
    if (!isOn) return new Tracing(undefined);
    const [sdk, otlp, resources, core] = await Promise.all([
      import('@opentelemetry/sdk-trace-base'),
      import('@opentelemetry/exporter-trace-otlp-http'),
      import('@opentelemetry/resources'),
      import('@opentelemetry/core'),
    ]);
    const provider = new sdk.BasicTracerProvider({
      resource: resources
        .resourceFromAttributes({ 'service.name': 'throughline' })
        .merge(resources.detectResources({ detectors: [resources.envDetector] })),
      spanProcessors: [new sdk.BatchSpanProcessor(new otlp.OTLPTraceExporter())],
    });
    return new Tracing({
      tracer: provider.getTracer('throughline'),
      propagator: new core.W3CTraceContextPropagator(),
      shutdown: () => provider.shutdown(),
    });
  }

  private constructor(private readonly pipeline: Pipeline | undefined) {}

  get isOn(): boolean {
    return this.pipeline !== undefined;
  }

  span(name: string, { parent, at, isRequest, attributes }: SpanStart): OpenSpan | undefined {
    if (!this.pipeline) return undefined;
    const { tracer, propagator } = this.pipeline;
    const context = propagator.extract(ROOT_CONTEXT, { traceparent: parent }, defaultTextMapGetter);
    const kind = isRequest ? SpanKind.SERVER : SpanKind.INTERNAL;
    const span = tracer.startSpan(name, { kind, startTime: at, attributes }, context);
    const carrier = { traceparent: '' };
    propagator.inject(trace.setSpan(context, span), carrier, defaultTextMapSetter);
    return {
      traceparent: carrier.traceparent,
      end: (ending) => {
        span.setAttributes(ending.attributes ?? {});
        if (ending.failed) span.setStatus({ code: SpanStatusCode.ERROR });
        span.end(ending.at);
      },
    };
  }

  async stop(): Promise<void> {
    await this.pipeline?.shutdown();
  }
}
