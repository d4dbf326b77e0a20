import { Option, type Command } from 'commander';
import type { Schemas } from '#libs/client';
import { EFFECTS, MODES, SCOPES, type Effect, type Mode } from '#libs/contracts/vocabulary';
import type { Judgement } from '#libs/contracts';
import type { JsonObject } from '#libs/platform/json';
import { connect } from '../connection';
import { show, tableOf, type OutputOptions } from '../terminal';
import { jsonObject, jsonOption } from './options';

interface ExplainOptions extends OutputOptions {
  readonly session?: string;
  readonly agent?: string;
  readonly mode?: Mode;
  readonly tainted?: boolean;
  readonly config?: string;
  readonly effect?: Effect;
}

const CONCLUSIONS = { allow: 'is allowed', ask: 'needs approval', deny: 'is denied' };

export function addPolicy(program: Command): void {
  const policy = program.command('policy').description('see what the gate says, and why');

  policy
    .command('explain')
    .description("show each layer's verdict on a call, without making it")
    .argument('<tool>', "the tool's name, such as device.laptop.write_file")
    .argument('[arguments]', 'a JSON object', jsonObject, {})
    .option('--session <id>', 'judge as in this session, with its agent, mode and taint')
    .option('--agent <name>', 'judge for this agent')
    .addOption(new Option('--mode <mode>', 'judge in this mode').choices(MODES))
    .option('--tainted', 'judge as if the session had read untrusted content')
    .addOption(
      new Option(
        '--config <file>',
        "judge by this file's policy, with no server and all scopes",
      ).conflicts(['session', 'agent']),
    )
    .addOption(
      new Option('--effect <effect>', 'the effect that the tool declares, for --config').choices(
        EFFECTS,
      ),
    )
    .addOption(jsonOption())
    .action(async (tool: string, args: JsonObject, options: ExplainOptions) => {
      const explain = options.config === undefined ? byServer : byFile;
      const judgement = await explain(tool, args, options);
      show(options, judgement, describe(judgement));
    });

  policy
    .command('check <file>')
    .description("check a configuration file, and print its policy's version")
    .addOption(jsonOption())
    .action(async (file: string, options: OutputOptions) => {
      const { readConfig } = await import('#libs/settings');
      const { CHANNELS } = await import('#libs/adapters/channels');
      const { version, definition } = readConfig(CHANNELS, file, file).policy;
      show(
        options,
        { version, definition },
        `The file is valid. Its policy has version ${version}.`,
      );
    });
}

async function byServer(
  tool: string,
  args: JsonObject,
  { session: sessionId, agent, mode, tainted, effect }: ExplainOptions,
): Promise<Schemas['Judgement']> {
  if (effect) throw new Error("--effect goes with --config. A server knows its tools' effects.");
  return (await connect()).explainCall({ tool, arguments: args, sessionId, agent, mode, tainted });
}

async function byFile(name: string, args: JsonObject, options: ExplainOptions): Promise<Judgement> {
  const { config, effect: declared, mode = 'ask', tainted = false } = options;
  if (!declared) throw new Error('With --config, say which --effect the tool declares.');
  const { readConfig } = await import('#libs/settings');
  const { CHANNELS } = await import('#libs/adapters/channels');
  const { asDeviceTool, authorize } = await import('#libs/engine');
  const { policy } = readConfig(CHANNELS, config, '--config');
  const tool = asDeviceTool(name, declared, policy);
  const agent = { tools: ['*'], clearance: null };
  const request = { tool, arguments: args, stamp: SCOPES, agent, mode, tainted };
  return authorize(policy, request, { requesters: [] }).judgement;
}

function describe({
  verdict,
  layer,
  layers,
  effect,
  mode,
  policyVersion,
}: Schemas['Judgement']): string {
  const table = tableOf(layers, {
    LAYER: (it) => it.layer,
    VERDICT: (it) => it.verdict,
    WHY: (it) => it.reason ?? '',
  });
  const by = layer ? `, by the ${layer} layer` : '';
  return `${table}\n\nThe call ${CONCLUSIONS[verdict]}${by} (effect ${effect}, mode ${mode}, policy ${policyVersion}).`;
}
