import { ApiError, type Client, type Schemas } from '#libs/client';
import { ENGINES, MODES, OFFLINE_CHOICES } from '#libs/contracts/vocabulary';
import { listing, type JsonOption, type Output } from '../output';
import { PROGRAM, indented, shortened, when } from '../terminal';
import type { Command } from './command';
import { count, wordsIn } from './options';

type NewAgent = Schemas['NewAgent'];

type Changes = JsonOption &
  Omit<NewAgent, 'clearance' | 'limits'> &
  NonNullable<NewAgent['clearance']> &
  NonNullable<NewAgent['limits']> & {
    readonly instructionsFile?: string;
    readonly fresh?: boolean;
  };

export function addAgents(program: Command): void {
  const agents = program.subcommand('agents', 'list, read and publish agents');

  agents
    .subcommand('list', 'list the latest version of each agent', { isDefault: true })
    .requests(async (client) =>
      listing(await client.listAgents(), 'No agents.', {
        NAME: 'name',
        VERSION: 'version',
        ENGINE: ({ engine, model }) => model ?? engine,
        TOOLS: ({ tools = ['*'] }) => shortened(tools.join(',') || 'none', 48),
        PUBLISHED: ({ publishedAt }) => when(publishedAt),
      }),
    );

  agents
    .subcommand('show <name>', 'print a version of an agent')
    .argument('[version]', 'the version (default: the latest)', count)
    .requests(async (client, name: string, version?: number) => {
      const agent = await client.getAgent(name, version);
      const fields = Object.entries(agent).map(
        ([field, value]) =>
          `${field}: ${typeof value === 'string' ? indented(value) : JSON.stringify(value)}`,
      );
      return { json: agent, text: fields.join('\n') };
    });

  agents
    .command('publish <name>')
    .description('create an agent or its next version; omitted options keep their latest values')
    .choice(
      '--engine <engine>',
      'what takes its steps; worker means a program of your own',
      ENGINES,
    )
    .option('--model <model>', 'its model, as <provider>/<id> (default: THROUGHLINE_MODEL)')
    .option('--instructions <text>', 'its system instructions')
    .option('--instructions-file <file>', 'read its instructions from this file')
    .conflictsWith('instructions')
    .option(
      '--tools <patterns>',
      'the tools that it may use, comma-separated; * matches anything',
      wordsIn,
    )
    .option('--level <level>', 'its clearance level')
    .option('--compartments <names>', 'its clearance compartments', wordsIn)
    .option(
      '--delegates <agents>',
      'the agents that keep their own tools in its child runs',
      wordsIn,
    )
    .choice('--mode <mode>', 'the default mode of its sessions', MODES)
    .choice(
      '--on-device-offline <choice>',
      'what a call to an offline device does by default',
      OFFLINE_CHOICES,
    )
    .option('--steps-per-run <n>', 'fail a run after this many steps', count)
    .option('--tool-calls-per-run <n>', 'fail a run after this many calls', count)
    .option('--fresh', 'start from the defaults, and not from the latest version')
    .requests(publish);
}

async function publish(client: Client, name: string, changes: Changes): Promise<Output> {
  const latest = await client.getAgent(name).catch((error: unknown) => {
    if (error instanceof ApiError && error.status === 404) return undefined;
    throw error;
  });
  const definition = await amended(changes.fresh ? undefined : latest, changes);
  const agent = await client.publishAgent(name, definition);
  const text =
    agent.version === latest?.version
      ? `Version ${agent.version} of ${name} already has this definition.`
      : `Published version ${agent.version} of ${name}. New sessions get it: ${PROGRAM} chat --agent ${name}`;
  return { json: agent, text };
}

async function amended(latest: Schemas['Agent'] | undefined, changes: Changes): Promise<NewAgent> {
  const { level, compartments, stepsPerRun, toolCallsPerRun, instructionsFile, ...rest } = changes;
  const { json: _json, fresh: _fresh, ...given } = rest;
  const { name: _name, version: _version, publishedAt: _at, ...before } = latest ?? {};
  const agent: NewAgent = { ...before, ...given };
  const engine = given.engine ?? (given.model ? 'model' : agent.engine);
  return {
    ...agent,
    engine,
    model: engine === 'model' ? agent.model : given.model,
    instructions: instructionsFile ? await instructionsIn(instructionsFile) : agent.instructions,
    clearance: merged(agent.clearance, { level, compartments }),
    limits: merged(agent.limits, { stepsPerRun, toolCallsPerRun }),
  };
}

function merged<T extends object>(before: T | undefined, changes: T): T | undefined {
  const given = Object.entries(changes).filter(([, value]) => value !== undefined);
  return given.length > 0 ? ({ ...before, ...Object.fromEntries(given) } as T) : before;
}

async function instructionsIn(file: string): Promise<string> {
  const { readText } = await import('#libs/settings');
  const text = readText(file, '--instructions-file');
  if (text.trim() === '') throw new Error(`${file} is empty.`);
  return text;
}
