import type { Schemas } from '#libs/client';
import { EFFECTS, MODES, SCOPES, type Effect, type Mode } from '#libs/contracts/vocabulary';
import type { Policy } from '#libs/engine';
import type { JsonObject } from '#libs/platform/json';
import { connect } from '../connection';
import { tableOf } from '../output';
import { checkRulesOf } from '../policy-rules';
import type { Command } from './command';
import { jsonObject } from './options';

type Judgement = Schemas['Judgement'];

interface ExplainOptions {
  readonly session?: string;
  readonly agent?: string;
  readonly mode?: Mode;
  readonly tainted?: boolean;
  readonly config?: string;
  readonly effect?: Effect;
}

const CONCLUSIONS = { allow: 'is allowed', ask: 'needs approval', deny: 'is denied' };

export function addPolicy(program: Command): void {
  const policy = program.subcommand('policy', 'see what the gate says, and why');

  policy
    .subcommand('explain', "show each layer's verdict on a call, without making it")
    .argument('<tool>', "the tool's name, such as device.laptop.write_file")
    .argument('[arguments]', 'a JSON object', jsonObject, {})
    .option('--session <id>', 'judge as in this session, with its agent, mode and taint')
    .option('--agent <name>', 'judge for this agent')
    .choice('--mode <mode>', 'judge in this mode', MODES)
    .option('--tainted', 'judge as if the session had read untrusted content')
    .option('--config <file>', "judge by this file's policy, with no server and all scopes")
    .conflictsWith('session', 'agent')
    .choice('--effect <effect>', 'the effect that the tool declares, for --config', EFFECTS)
    .prints(async (tool: string, args: JsonObject, options: ExplainOptions) => {
      const judge = options.config === undefined ? byServer : byFile;
      const judgement = await judge(tool, args, options);
      return { json: judgement, text: describe(judgement) };
    });

  policy
    .subcommand('check <file>', "check a configuration file, and print its policy's version")
    .prints(async (file: string) => {
      const { version, definition } = await policyIn(file);
      const text = `The file is valid. Its policy has version ${version}.`;
      return { json: { version, definition }, text };
    });
}

async function byServer(
  tool: string,
  args: JsonObject,
  options: ExplainOptions,
): Promise<Judgement> {
  const { session: sessionId, agent, mode, tainted, effect } = options;
  if (effect) throw new Error("--effect goes with --config. A server knows its tools' effects.");
  return (await connect()).explainCall({ tool, arguments: args, sessionId, agent, mode, tainted });
}

async function byFile(name: string, args: JsonObject, options: ExplainOptions): Promise<Judgement> {
  const { config, effect: declared, mode = 'ask', tainted = false } = options;
  if (!declared) throw new Error('With --config, say which --effect the tool declares.');
  const { asDeviceTool, authorize } = await import('#libs/engine');
  const policy = await policyIn(config, '--config');
  const tool = asDeviceTool(name, declared, policy);
  const agent = { tools: ['*'], clearance: null };
  const request = { tool, arguments: args, stamp: SCOPES, agent, mode, tainted };
  return authorize(policy, request, { requesters: [] }).judgement;
}

async function policyIn(file: string | undefined, setting = file): Promise<Policy> {
  const { readConfig } = await import('#libs/settings');
  const { CHANNELS } = await import('#libs/adapters/channels');
  const config = readConfig(CHANNELS, file, setting);
  await checkRulesOf(config);
  return config.policy;
}

function describe({ verdict, layer, layers, effect, mode, policyVersion }: Judgement): string {
  const table = tableOf(layers, { LAYER: 'layer', VERDICT: 'verdict', WHY: 'reason' });
  const by = layer ? `, by the ${layer} layer` : '';
  return `${table}\n\nThe call ${CONCLUSIONS[verdict]}${by} (effect ${effect}, mode ${mode}, policy ${policyVersion}).`;
}
