import { unescape } from 'node:querystring';
import { isJsonObject } from '#libs/platform/json';
import type { DeploymentKey } from './deployment-key';
import { credentialsOf, type Redact } from './secrets';
import type { Settings } from './settings';

/** A shorter credential is often a word such as "postgres" or "lm-studio", which any text may hold. */
const MIN_LENGTH = 16;

const SECRET_FIELD = /(token|secret|password|secretAccessKey)$/i;
const PASSWORD_IN_URL = /\/\/[^:/@]*:([^@]*)@/;

/** Holds every secret that the core knows. A tool can come across any of them, as in a `.env` file. */
export class CoreSecrets {
  /** Takes these secrets, and the token of any key or device, out of a text. */
  readonly redact: Redact;

  constructor(key: DeploymentKey, settings: Settings) {
    const { models, surfaces, s3, databaseUrl, eventStoreUrl, mcpServers } = settings;
    const credentials = [
      ...models.apiKeys,
      ...secretFieldsOf({ surfaces, s3 }),
      ...[databaseUrl, eventStoreUrl].flatMap(passwordsIn),
      ...[...mcpServers.values()].flatMap((server) => Object.values(credentialsOf(server)).flat()),
    ];
    this.redact = key.redactorWith(credentials.filter(({ length }) => length >= MIN_LENGTH));
  }
}

/** Returns the password as it is written, and decoded. */
function passwordsIn(url = ''): string[] {
  const password = PASSWORD_IN_URL.exec(url)?.[1];
  return password ? [password, unescape(password)] : [];
}

function secretFieldsOf(section: unknown): string[] {
  return Object.entries(isJsonObject(section) ? section : {}).flatMap(([name, value]) =>
    typeof value === 'string' && SECRET_FIELD.test(name) ? value : secretFieldsOf(value),
  );
}
