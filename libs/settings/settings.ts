import { isIP } from 'node:net';
import { createSecureContext } from 'node:tls';
import { EFFECTS, SCOPES, mcpScope } from '#libs/contracts';
import { LOG_LEVELS, messageOf } from '#libs/platform/logging';
import { s3Of } from './artifacts';
import { readConfig } from './config-file';
import { BadSetting, DataFolder, readPort, type Environment } from './environment';
import { mcpServersOf } from './mcp/servers';
import { Models } from './models';
import { pushOf } from './push';
import { surfacesOf, type ChannelSettings } from './surfaces';
import { readText } from './text-file';

const MIN_SECRET_LENGTH = 32;

/* eslint-disable @typescript-eslint/no-unsafe-declaration-merging, @typescript-eslint/no-empty-object-type -- Nest injects by class, and `readSettings` supplies the fields. */
export interface Settings extends Readonly<ReturnType<typeof readSettings>> {}
export class Settings {
  constructor(environment: Environment, channels: readonly ChannelSettings[]) {
    Object.assign(this, readSettings(environment, channels));
  }
}
/* eslint-enable */

function readSettings(environment: Environment, channels: readonly ChannelSettings[]) {
  const ignoredVariables = environment.checkNames();
  const config = readConfig(channels, environment.text('THROUGHLINE_CONFIG'));
  const mcpServers = mcpServersOf(config.mcpServers, environment);
  const mcpScopes = [...mcpServers.keys()].flatMap((name) =>
    EFFECTS.map((it) => mcpScope(name, it)),
  );
  const prefix = environment.text('THROUGHLINE_STREAM_PREFIX') ?? '';
  return {
    ignoredVariables,
    port: readPort(environment),
    portIsSet: environment.text('THROUGHLINE_PORT') !== undefined,
    host: environment.text('THROUGHLINE_HOST') ?? '127.0.0.1',
    publicUrl: environment.baseUrl('THROUGHLINE_PUBLIC_URL'),
    tls: readTls(environment),
    trustedProxies: readProxies(environment),
    corsOrigins: readOrigins(environment),
    dataFolder: DataFolder.of(environment),
    databaseUrl: environment.url('DATABASE_URL', isDatabaseUrl, 'postgres:// or postgresql://'),
    eventStoreUrl: environment.url('EVENTSTORE_URL', isEventStoreUrl, 'esdb:// or kurrentdb://'),
    streamPrefix: checkedPrefix('THROUGHLINE_STREAM_PREFIX', prefix),
    projectionsFolder: environment.text('THROUGHLINE_PROJECTIONS'),
    secret: readSecret(environment),
    logLevel: environment.oneOf('THROUGHLINE_LOG_LEVEL', LOG_LEVELS) ?? 'info',
    tracing: Boolean(
      environment.baseUrl('OTEL_EXPORTER_OTLP_TRACES_ENDPOINT') ??
      environment.baseUrl('OTEL_EXPORTER_OTLP_ENDPOINT'),
    ),
    limits: config.limits,
    policy: config.policy,
    checkRules: config.checkRules,
    conversations: config.conversations,
    budget: config.budget,
    models: new Models(environment, config),
    mcpServers,
    scopes: [...SCOPES, ...mcpScopes],
    push: pushOf(config.push),
    surfaces: surfacesOf(config.surfaces, environment),
    s3: s3Of(config.artifacts, environment),
  };
}

export function readSecret(environment: Environment): string | undefined {
  const secret = environment.text('THROUGHLINE_SECRET');
  if (secret === undefined || secret.length >= MIN_SECRET_LENGTH) return secret;
  throw new BadSetting(`THROUGHLINE_SECRET must have at least ${MIN_SECRET_LENGTH} characters.`);
}

/** The URL of either store may list several hosts, so `URL` cannot parse it. */
export function isDatabaseUrl(text: string): boolean {
  return /^postgres(ql)?:\/\//.test(text);
}

export function isEventStoreUrl(text: string): boolean {
  return /^(esdb|kurrentdb)(\+discover)?:\/\/./.test(text);
}

export function checkedPrefix(setting: string, prefix: string): string {
  if (/^[\w.:-]{0,64}$/.test(prefix)) return prefix;
  throw new BadSetting(`${setting} may have up to 64 letters, digits, and _ . : or -.`);
}

function readTls(environment: Environment): { cert: Buffer; key: Buffer } | undefined {
  const names = ['THROUGHLINE_TLS_CERT', 'THROUGHLINE_TLS_KEY'] as const;
  const [cert, key] = names.map((name) => {
    const file = environment.text(name);
    return file && Buffer.from(readText(file, name));
  });
  if (!cert && !key) return undefined;
  const both = names.join(' and ');
  if (!cert || !key) throw new BadSetting(`${both} must be set together.`);
  try {
    createSecureContext({ cert, key });
    return { cert, key };
  } catch (error) {
    throw new BadSetting(`${both} are not a PEM certificate and its key: ${messageOf(error)}`);
  }
}

function readProxies(environment: Environment): string[] {
  const kind = "the proxy's addresses or ranges, such as 127.0.0.1 or 10.0.0.0/8";
  return environment.list('THROUGHLINE_TRUST_PROXY', kind, (proxy) => {
    const [, address = '', bits = '1'] = /^([^/]*)(?:\/(\d{1,3}))?$/.exec(proxy) ?? [];
    const widest = { 4: 32, 6: 128 }[isIP(address)] ?? 0;
    const isRange = Number(bits) >= 1 && Number(bits) <= widest;
    return isRange || ['loopback', 'linklocal', 'uniquelocal'].includes(proxy) ? proxy : undefined;
  });
}

function readOrigins(environment: Environment): string[] {
  const kind = 'origins, such as https://app.example.com';
  return environment.list('THROUGHLINE_CORS_ORIGINS', kind, (entry) => {
    const origin = entry.replace(/\/$/, '').toLowerCase();
    return origin === '*' || /^[a-z][a-z\d+.-]*:\/\/[^/*\s]+$/.test(origin) ? origin : undefined;
  });
}
