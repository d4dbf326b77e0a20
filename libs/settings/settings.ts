import { isIP } from 'node:net';
import { createSecureContext } from 'node:tls';
import { EFFECTS, SCOPES, mcpScope, type Scope } from '#libs/contracts';
import type { Policy } from '#libs/engine';
import { LOG_LEVELS, messageOf, type LogLevel } from '#libs/platform/logging';
import { s3Of, type S3Config } from './artifacts';
import { BadSetting, DataFolder, readPort, type Environment, type Variable } from './environment';
import { readConfig } from './config-file';
import type { Budget, Limits } from './limits';
import type { ServerConfig } from './mcp/server-config';
import { mcpServersOf } from './mcp/servers';
import { Models } from './models';
import { pushOf, type PushConfig } from './push';
import { surfacesOf, type ChannelSettings, type SurfacesConfig } from './surfaces';
import { readText } from './text-file';

const MIN_SECRET_LENGTH = 32;

/** Reads and checks the variables and the configuration file. */
export class Settings {
  readonly port: number;
  readonly portIsSet: boolean;
  readonly host: string;
  readonly publicUrl: string | undefined;
  readonly tls: { readonly cert: Buffer; readonly key: Buffer } | undefined;
  readonly trustedProxies: readonly string[];
  readonly dataFolder: DataFolder;
  readonly databaseUrl: string | undefined;
  readonly eventStoreUrl: string | undefined;
  readonly streamPrefix: string;
  readonly secret: string | undefined;
  readonly corsOrigins: readonly string[];
  readonly models: Models;
  readonly budget: Budget;
  readonly mcpServers: ReadonlyMap<string, ServerConfig>;
  readonly push: PushConfig;
  readonly surfaces: SurfacesConfig;
  readonly s3: S3Config | undefined;
  /** These are the fixed scopes and those of the configured MCP servers. */
  readonly scopes: readonly Scope[];
  readonly logLevel: LogLevel;
  readonly tracing: boolean;
  readonly limits: Limits;
  readonly policy: Policy;
  readonly ignoredVariables: readonly string[];

  constructor(environment: Environment, channels: readonly ChannelSettings[]) {
    this.ignoredVariables = environment.checkNames();
    this.port = readPort(environment);
    this.portIsSet = environment.text('THROUGHLINE_PORT') !== undefined;
    this.host = environment.text('THROUGHLINE_HOST') ?? '127.0.0.1';
    this.publicUrl = environment.baseUrl('THROUGHLINE_PUBLIC_URL');
    this.tls = readTls(environment);
    this.trustedProxies = readProxies(environment);
    this.dataFolder = DataFolder.of(environment);
    this.databaseUrl = readDatabaseUrl(environment);
    this.secret = readSecret(environment);
    this.corsOrigins = readOrigins(environment);
    this.logLevel = environment.oneOf('THROUGHLINE_LOG_LEVEL', LOG_LEVELS) ?? 'info';
    const config = readConfig(channels, environment.text('THROUGHLINE_CONFIG'));
    this.limits = config.limits;
    this.policy = config.policy;
    this.models = new Models(environment, config);
    this.budget = config.budget;
    this.mcpServers = mcpServersOf(config.mcpServers, environment);
    this.push = pushOf(config.push);
    this.surfaces = surfacesOf(config.surfaces, environment);
    this.s3 = s3Of(config.artifacts, environment);
    this.scopes = [
      ...SCOPES,
      ...[...this.mcpServers.keys()].flatMap((name) => EFFECTS.map((it) => mcpScope(name, it))),
    ];
    this.eventStoreUrl = readEventStoreUrl(environment);
    this.streamPrefix = checkedPrefix(
      'THROUGHLINE_STREAM_PREFIX',
      environment.text('THROUGHLINE_STREAM_PREFIX') ?? '',
    );
    this.tracing = Boolean(
      environment.baseUrl('OTEL_EXPORTER_OTLP_TRACES_ENDPOINT') ??
      environment.baseUrl('OTEL_EXPORTER_OTLP_ENDPOINT'),
    );
  }
}

export function readSecret(environment: Environment): string | undefined {
  const secret = environment.text('THROUGHLINE_SECRET');
  if (secret !== undefined && secret.length < MIN_SECRET_LENGTH) {
    throw new BadSetting(`THROUGHLINE_SECRET must have at least ${MIN_SECRET_LENGTH} characters.`);
  }
  return secret;
}

/** The URL of either store may list several hosts, so `URL` cannot parse it. */
export function isDatabaseUrl(text: string): boolean {
  return /^postgres(ql)?:\/\//.test(text);
}

function readDatabaseUrl(environment: Environment): string | undefined {
  const url = environment.text('DATABASE_URL')?.trim();
  if (url === undefined || isDatabaseUrl(url)) return url;
  throw new BadSetting('DATABASE_URL must be a URL that starts with postgres:// or postgresql://.');
}

export function isEventStoreUrl(text: string): boolean {
  return /^(esdb|kurrentdb)(\+discover)?:\/\/./.test(text);
}

function readEventStoreUrl(environment: Environment): string | undefined {
  const url = environment.text('EVENTSTORE_URL')?.trim();
  if (url === undefined || isEventStoreUrl(url)) return url;
  throw new BadSetting('EVENTSTORE_URL must be a URL that starts with esdb:// or kurrentdb://.');
}

export function checkedPrefix(setting: string, prefix: string): string {
  if (/^[\w.:-]{0,64}$/.test(prefix)) return prefix;
  throw new BadSetting(`${setting} may have up to 64 letters, digits, and _ . : or -.`);
}

function readTls(environment: Environment): Settings['tls'] {
  const read = (name: Variable): Buffer | undefined => {
    const file = environment.text(name);
    return file === undefined ? undefined : Buffer.from(readText(file, name));
  };
  const cert = read('THROUGHLINE_TLS_CERT');
  const key = read('THROUGHLINE_TLS_KEY');
  if (!cert && !key) return undefined;
  if (!cert || !key) {
    throw new BadSetting('THROUGHLINE_TLS_CERT and THROUGHLINE_TLS_KEY must be set together.');
  }
  try {
    createSecureContext({ cert, key });
  } catch (error) {
    throw new BadSetting(
      `THROUGHLINE_TLS_CERT and THROUGHLINE_TLS_KEY are not a PEM certificate and its key: ${messageOf(error)}`,
    );
  }
  return { cert, key };
}

function readProxies(environment: Environment): string[] {
  const proxies = environment.text('THROUGHLINE_TRUST_PROXY')?.split(',') ?? [];
  return proxies.map((entry) => {
    const proxy = entry.trim();
    const [, address = '', bits = '1'] = /^([^/]*)(?:\/(\d{1,3}))?$/.exec(proxy) ?? [];
    const widest = { 4: 32, 6: 128 }[isIP(address)] ?? 0;
    const isRange = Number(bits) >= 1 && Number(bits) <= widest;
    if (isRange || ['loopback', 'linklocal', 'uniquelocal'].includes(proxy)) return proxy;
    throw new BadSetting(
      `THROUGHLINE_TRUST_PROXY must list the proxy's addresses or ranges, such as 127.0.0.1 or ` +
        `10.0.0.0/8, not ${JSON.stringify(proxy)}.`,
    );
  });
}

function readOrigins(environment: Environment): string[] {
  return (environment.text('THROUGHLINE_CORS_ORIGINS')?.split(',') ?? []).map((entry) => {
    const origin = entry.trim().replace(/\/$/, '').toLowerCase();
    if (origin === '*' || /^[a-z][a-z\d+.-]*:\/\/[^/*\s]+$/.test(origin)) return origin;
    throw new BadSetting(
      `THROUGHLINE_CORS_ORIGINS must list origins, such as https://app.example.com, not ${JSON.stringify(entry)}.`,
    );
  });
}
