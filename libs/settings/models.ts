import { z } from 'zod';
import { BadSetting, probablyMeant, type Environment, type Variable } from './environment';
import { httpUrl } from './urls';

const APIS = ['openai', 'anthropic', 'google', 'compatible'] as const;
export type Api = (typeof APIS)[number];

/** A model that only outside agents use has this in place of a provider in its name. */
const OWN = 'own';

interface Preset {
  readonly api: Api;
  /** Another URL for this provider gets the same path, unless it has one of its own. */
  readonly url?: string;
  /** The key in this variable goes to this provider and to no other. */
  readonly keyVariable?: Variable;
}

/** These providers need no entry in the configuration file. */
const PRESETS = new Map<string, Preset>(
  Object.entries({
    openai: { api: 'openai', url: 'https://api.openai.com/v1', keyVariable: 'OPENAI_API_KEY' },
    anthropic: {
      api: 'anthropic',
      url: 'https://api.anthropic.com/v1',
      keyVariable: 'ANTHROPIC_API_KEY',
    },
    google: {
      api: 'google',
      url: 'https://generativelanguage.googleapis.com/v1beta',
      keyVariable: 'GEMINI_API_KEY',
    },
    openrouter: {
      api: 'compatible',
      url: 'https://openrouter.ai/api/v1',
      keyVariable: 'OPENROUTER_API_KEY',
    },
    ollama: { api: 'compatible', url: 'http://127.0.0.1:11434/v1' },
    compatible: { api: 'compatible' },
  } as const),
);

const MODEL_NAME = /^([a-z0-9_-]+)\/(\P{Cc}{1,200})$/u;
const perMillion = z.number().min(0).max(1_000_000);

export const providersSection = z.record(
  z.string().regex(/^[a-z0-9_-]{1,32}$/, 'must be a name of lowercase letters, digits, _ and -'),
  z
    .strictObject({
      api: z.enum(APIS).default('compatible').describe('The protocol that the provider speaks.'),
      url: httpUrl.optional().describe('The base URL. It is required with `compatible`.'),
      keyVariable: z
        .string()
        .regex(/^[A-Z][A-Z0-9_]*$/, 'must be the name of a variable, and not the key itself')
        .optional()
        .describe("The name of the variable that holds the provider's key."),
    })
    .refine(({ api, url }) => url ?? PRESETS.get(api)?.url, {
      path: ['url'],
      error: 'is required',
    }),
);

const modelFacts = z.strictObject({
  contextTokens: z.int().min(1024).optional().describe('The size of the context window.'),
  outputTokens: z.int().min(1).optional().describe('The length of the longest reply.'),
  tools: z.boolean().optional().describe('Set it to false for a model that takes no tools.'),
  images: z.boolean().optional().describe('Set it to false for a model that takes no images.'),
  price: z
    .strictObject({
      input: perMillion.describe('The price of a million input tokens.'),
      output: perMillion.describe('The price of a million output tokens.'),
      cachedInput: perMillion
        .optional()
        .describe("The price of a million tokens that are read from the provider's cache."),
      cacheWrite: perMillion
        .optional()
        .describe('The price of a million tokens that are written to that cache.'),
    })
    .optional(),
});

export const modelsSection = z.record(
  z.string().regex(MODEL_NAME, 'must be named <provider>/<id>'),
  modelFacts,
);

/** Prices are per million tokens. */
export type Price = NonNullable<z.infer<typeof modelFacts>['price']>;

interface Provider {
  readonly api: Api;
  readonly baseUrl: string;
  readonly apiKey: string | undefined;
  /** Errors name this variable as the place for the key. */
  readonly keyVariable: string;
}

export interface Model extends Provider, z.infer<typeof modelFacts> {
  /** The name has the form `<provider>/<id>`. */
  readonly name: string;
  readonly provider: string;
  readonly id: string;
}

interface Sections {
  readonly providers: z.infer<typeof providersSection>;
  readonly models: z.infer<typeof modelsSection>;
}

/** A price under a mistyped name would leave its model free of any budget. */
export function checkProviders({ providers, models }: Sections, context: z.RefinementCtx): void {
  const known = [...new Set([...PRESETS.keys(), ...Object.keys(providers), OWN])];
  for (const name of Object.keys(models).filter((it) => !known.includes(it.split('/')[0] ?? '')))
    context.addIssue({
      code: 'custom',
      path: ['models', name],
      message: `names an unknown provider. The providers are ${known.join(', ')}`,
    });
}

export class Models {
  /** The `default` agent uses this model. */
  readonly configured: string | undefined;
  private readonly providers = new Map<string, Provider>();
  private readonly facts: ReadonlyMap<string, z.infer<typeof modelFacts>>;

  constructor(
    private readonly environment: Environment,
    { providers, models }: Sections,
  ) {
    this.facts = new Map(Object.entries(models));
    this.configured = environment.text('THROUGHLINE_MODEL')?.trim();
    for (const variable of ['THROUGHLINE_MODEL_URL', 'THROUGHLINE_MODEL_KEY'] as const)
      if (environment.text(variable) && !this.configured)
        throw new BadSetting(`${variable} is set, but THROUGHLINE_MODEL is not.`);

    for (const [name, preset] of PRESETS)
      if (!Object.hasOwn(providers, name)) this.addPreset(name, preset);
    for (const [name, provider] of Object.entries(providers)) this.addFromFile(name, provider);

    const problem = this.configured && this.problemWith(this.configured);
    if (problem) throw new BadSetting(`THROUGHLINE_MODEL ${problem}`);
  }

  get apiKeys(): string[] {
    return [...this.providers.values()].flatMap(({ apiKey }) => apiKey ?? []);
  }

  find(name: string): Model | undefined {
    const [, provider = '', id] = MODEL_NAME.exec(name) ?? [];
    const endpoint = this.providers.get(provider);
    if (!endpoint || id === undefined) return undefined;
    return { name, provider, id, ...endpoint, ...this.facts.get(name) };
  }

  priceOf(name: string): Price | undefined {
    return this.facts.get(name)?.price;
  }

  /** Says why the model cannot be used. The caller puts the setting's name in front. */
  problemWith(name: string): string | undefined {
    if (this.find(name)) return undefined;
    const provider = MODEL_NAME.exec(name)?.[1];
    const preset = PRESETS.get(provider ?? '');
    if (preset?.keyVariable) return `names ${name}, but the server has no ${preset.keyVariable}.`;
    if (preset)
      return `names ${name}, which needs THROUGHLINE_MODEL_URL, such as http://127.0.0.1:8080/v1.`;
    const known = [...new Set([...PRESETS.keys(), ...this.providers.keys()])];
    const meant = provider && probablyMeant(provider, known);
    return (
      `must be <provider>/<id>, not ${JSON.stringify(name.slice(0, 80))}. ` +
      `The providers are ${known.join(', ')}.${meant ? ` Did you mean ${meant}?` : ''}`
    );
  }

  private addPreset(name: string, { api, url, keyVariable }: Preset): void {
    const overrides = this.overridesFor(name);
    const variable = overrides.keyVariable ?? keyVariable;
    const key = variable && this.environment.text(variable);
    // A hosted service is of no use without a key.
    const address = overrides.url ?? (keyVariable && !key ? undefined : url);
    if (address) this.add(name, api, address, key, variable);
  }

  private addFromFile(name: string, provider: Sections['providers'][string]): void {
    const overrides = this.overridesFor(name);
    const variable = overrides.keyVariable ?? provider.keyVariable;
    const key = variable && this.environment.required(variable, `providers.${name}`);
    const address = overrides.url ?? provider.url ?? PRESETS.get(provider.api)?.url;
    if (address) this.add(name, provider.api, address, key, variable);
  }

  /** THROUGHLINE_MODEL_URL and THROUGHLINE_MODEL_KEY apply to the provider of THROUGHLINE_MODEL alone. */
  private overridesFor(provider: string): Omit<Preset, 'api'> {
    if (!this.configured?.startsWith(`${provider}/`)) return {};
    const hasKey = this.environment.text('THROUGHLINE_MODEL_KEY') !== undefined;
    return {
      url: this.environment.baseUrl('THROUGHLINE_MODEL_URL'),
      keyVariable: hasKey ? 'THROUGHLINE_MODEL_KEY' : undefined,
    };
  }

  private add(
    name: string,
    api: Api,
    url: string,
    key: string | undefined,
    keyVariable = 'THROUGHLINE_MODEL_KEY',
  ): void {
    const { username, pathname } = new URL(url);
    // `fetch` would refuse both with an error that quotes the secret.
    if (username) throw new BadSetting(`The URL of the provider ${name} must not hold a password.`);
    const apiKey = key?.trim();
    if (apiKey && !/^[\x20-\x7e]+$/.test(apiKey))
      throw new BadSetting(`The key of the provider ${name} holds characters that no key has.`);
    const usualUrl = PRESETS.get(PRESETS.get(name)?.api === api ? name : api)?.url;
    const path = pathname === '/' && usualUrl ? new URL(usualUrl).pathname : '';
    this.providers.set(name, { api, baseUrl: url.replace(/\/+$/, '') + path, apiKey, keyVariable });
  }
}
