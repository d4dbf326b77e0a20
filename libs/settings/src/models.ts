import { z } from 'zod';
import { BadSetting, probablyMeant } from './bad-setting';
import type { Environment } from './environment';
import { httpUrl } from './urls';

const APIS = ['openai', 'anthropic', 'compatible'] as const;
type Api = (typeof APIS)[number];

/** Stands for the provider in the name of a model that only outside agents use. */
const OWN = 'own';

const USUAL_URLS: Partial<Record<Api, string>> = {
  openai: 'https://api.openai.com',
  anthropic: 'https://api.anthropic.com',
};
const USUAL_CONTEXT_TOKENS: Record<Api, number> = {
  openai: 128_000,
  anthropic: 200_000,
  compatible: 32_768,
};

const MODEL_NAME = /^([a-z0-9_-]+)\/(\P{Cc}{1,200})$/u;
const perMillion = z.number().min(0).max(1_000_000);

export const providersSection = z.record(
  z.string().regex(/^[a-z0-9_-]{1,32}$/, 'must be a name of small letters, digits, _ and -'),
  z
    .strictObject({
      api: z.enum(APIS).default('compatible'),
      url: httpUrl.optional(),
      keyVariable: z
        .string()
        .regex(/^[A-Z][A-Z0-9_]*$/, 'must be the name of a variable, and not the key itself')
        .optional(),
    })
    .refine(({ api, url }) => url ?? USUAL_URLS[api], { path: ['url'], error: 'is required' }),
);

const modelFacts = z.strictObject({
  contextTokens: z.int().min(1024).optional(),
  outputTokens: z.int().min(1).optional(),
  price: z
    .strictObject({
      input: perMillion,
      output: perMillion,
      cachedInput: perMillion.optional(),
      cacheWrite: perMillion.optional(),
    })
    .optional(),
});

export const modelsSection = z.record(
  z.string().regex(MODEL_NAME, 'must be named <provider>/<id>'),
  modelFacts,
);

/** Per million tokens. */
export type Price = NonNullable<z.infer<typeof modelFacts>['price']>;

interface Provider {
  readonly api: Api;
  readonly baseUrl: string;
  readonly apiKey: string | undefined;
}

export interface Model extends Provider, z.infer<typeof modelFacts> {
  /** `<provider>/<id>`. */
  readonly name: string;
  readonly id: string;
  readonly contextTokens: number;
}

interface Sections {
  readonly providers: z.infer<typeof providersSection>;
  readonly models: z.infer<typeof modelsSection>;
}

/** A price under a mistyped name would leave its model free of any budget. */
export function checkProviders({ providers, models }: Sections, context: z.RefinementCtx): void {
  const known = [...APIS, ...Object.keys(providers), OWN];
  for (const name of Object.keys(models).filter((it) => !known.includes(it.split('/')[0] ?? '')))
    context.addIssue({
      code: 'custom',
      path: ['models', name],
      message: `is of none of the providers ${known.join(', ')}`,
    });
}

/** The providers that this node can reach, and what it is told of their models. */
export class Models {
  /** That of the `default` agent. */
  readonly configured: string | undefined;
  private readonly providers = new Map<string, Provider>();
  private readonly facts: ReadonlyMap<string, z.infer<typeof modelFacts>>;

  constructor(environment: Environment, { providers, models }: Sections) {
    this.facts = new Map(Object.entries(models));
    this.configured = environment.text('THROUGHLINE_MODEL')?.trim();
    const url = environment.baseUrl('THROUGHLINE_MODEL_URL');
    if (url && !this.configured)
      throw new BadSetting('THROUGHLINE_MODEL_URL is set, but THROUGHLINE_MODEL is not.');
    const urlOf = (name: string): string | undefined =>
      this.configured?.startsWith(`${name}/`) ? url : undefined;

    for (const api of APIS) {
      const key = environment.text(api === 'anthropic' ? 'ANTHROPIC_API_KEY' : 'OPENAI_API_KEY');
      // A maker's own address is of no use without a key.
      this.add(api, api, urlOf(api) ?? (key && USUAL_URLS[api]), key);
    }
    for (const [name, { api, url = USUAL_URLS[api], keyVariable }] of Object.entries(providers)) {
      const key = keyVariable && environment.required(keyVariable, `providers.${name}`);
      this.add(name, api, urlOf(name) ?? url, key);
    }

    const problem = this.configured && this.problemWith(this.configured);
    if (problem) throw new BadSetting(`THROUGHLINE_MODEL ${problem}`);
  }

  find(name: string): Model | undefined {
    const [, providerName = '', id] = MODEL_NAME.exec(name) ?? [];
    const provider = this.providers.get(providerName);
    if (!provider || id === undefined) return undefined;
    const facts = this.facts.get(name);
    const contextTokens = facts?.contextTokens ?? USUAL_CONTEXT_TOKENS[provider.api];
    return { name, id, ...provider, ...facts, contextTokens };
  }

  priceOf(name: string): Price | undefined {
    return this.facts.get(name)?.price;
  }

  /** Completes a sentence that begins with the place where the name stands. */
  problemWith(name: string): string | undefined {
    if (this.find(name)) return undefined;
    const provider = MODEL_NAME.exec(name)?.[1];
    if (provider === 'openai' || provider === 'anthropic')
      return `names ${name}, but the server has no ${provider.toUpperCase()}_API_KEY.`;
    if (provider === 'compatible')
      return `names ${name}, which needs THROUGHLINE_MODEL_URL, such as http://127.0.0.1:11434/v1.`;
    const known = [...new Set([...APIS, ...this.providers.keys()])];
    const meant = provider && probablyMeant(provider, known);
    const forms = known.map((it) => `${it}/<id>`).join(' or ');
    return `must be ${forms}, not ${JSON.stringify(name.slice(0, 80))}.${meant ? ` Did you mean ${meant}?` : ''}`;
  }

  private add(name: string, api: Api, url: string | undefined, key: string | undefined): void {
    if (!url) return;
    const { username, pathname } = new URL(url);
    // `fetch` would refuse both with an error that quotes the secret.
    if (username) throw new BadSetting(`The URL of the provider ${name} must not hold a password.`);
    const apiKey = key?.trim();
    if (apiKey && !/^[\x20-\x7e]+$/.test(apiKey))
      throw new BadSetting(`The key of the provider ${name} holds characters that no key has.`);
    const version = api !== 'compatible' && pathname === '/' ? '/v1' : '';
    this.providers.set(name, { api, baseUrl: url.replace(/\/+$/, '') + version, apiKey });
  }
}
