/** Every variable that we read, with its description for the reference. */
export const VARIABLES = {
  THROUGHLINE_PORT:
    'The port that the gateway listens on, 4180 by default. With 0 it takes a free port.',
  THROUGHLINE_HOST: 'The address that the gateway listens on, `127.0.0.1` by default.',
  THROUGHLINE_PUBLIC_URL:
    'The address in enrolment links and notifications. By default it is the listening address.',
  THROUGHLINE_TLS_CERT:
    'A PEM file with a certificate. With it and its key, the gateway serves HTTPS.',
  THROUGHLINE_TLS_KEY: "A PEM file with that certificate's private key.",
  THROUGHLINE_TRUST_PROXY:
    'The comma-separated addresses or ranges whose `X-Forwarded-For` header is trusted. `loopback`, `linklocal` and `uniquelocal` name ranges.',
  THROUGHLINE_CORS_ORIGINS: 'The comma-separated origins whose pages may call the API, or `*`.',
  THROUGHLINE_DATA_DIR: 'The [data folder](../guides/running.md#the-data-folder).',
  DATABASE_URL:
    'A PostgreSQL 15 or later with a UTF-8 database, in place of the embedded one. All tables go into the schema `throughline`. The URL is [read as `psql` reads it](database-url.md).',
  EVENTSTORE_URL:
    'An [EventStoreDB](../guides/event-stores.md) that holds the log in place of PostgreSQL.',
  THROUGHLINE_STREAM_PREFIX: 'A prefix for the name of every stream in EventStoreDB.',
  THROUGHLINE_SECRET:
    'The deployment key, of 32 characters or more. It cannot be changed later. By default it is in `deployment.key` in the data folder.',
  THROUGHLINE_CONFIG: 'The path of the [configuration file](#the-configuration-file).',
  THROUGHLINE_PROJECTIONS:
    'A folder with [projections of your own](../guides/projections.md), in TypeScript or JavaScript. They are loaded at start.',
  THROUGHLINE_MODEL:
    'The [model](../guides/models.md) of the `default` agent, as `<provider>/<id>`.',
  THROUGHLINE_MODEL_URL: "The base URL of that model's provider, in place of its usual one.",
  THROUGHLINE_MODEL_KEY: "The key for that model's provider, in place of its usual variable.",
  OPENAI_API_KEY: 'The key for `openai/` models. No other provider gets it.',
  ANTHROPIC_API_KEY: 'The key for `anthropic/` models. No other provider gets it.',
  GEMINI_API_KEY: 'The key for `google/` models. No other provider gets it.',
  OPENROUTER_API_KEY: 'The key for `openrouter/` models. No other provider gets it.',
  THROUGHLINE_LOG_LEVEL: 'One of `debug`, `info` (the default), `warn`, `error` and `silent`.',
  OTEL_EXPORTER_OTLP_ENDPOINT:
    'The base URL of an OTLP collector. Setting it turns on [traces](../guides/deployment.md#traces).',
  OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: 'The full URL for traces, in place of the base URL.',
  THROUGHLINE_URL:
    'The server that the [command line](../guides/cli.md#which-server-and-as-whom) talks to.',
  THROUGHLINE_TOKEN: 'The token that the command line sends, in place of the stored one.',
};

export type Variable = keyof typeof VARIABLES;
