import { DECISIONS, MODES } from '#libs/contracts/vocabulary';
import type { LocalDevice } from '../device/local-device';
import type { Output } from '../output';
import { lazy, type Command } from './command';
import { jsonObject } from './options';

const waiting = () => import('../device/local-approvals.js');
const runs = () => import('../device/local-runs.js');
const trail = () => import('../device/local-trail.js');

export function addEdge(program: Command): void {
  const edge = program.subcommand(
    'edge',
    "use this device's own tools without the core, under its delegation",
  );

  add(edge, 'status', { isDefault: true })
    .description('show the delegation, and the work that the core has not received')
    .prints(onDevice(lazy(trail, 'showStatus')));

  withRunOptions(add(edge, 'call'))
    .description('call one tool here, and never through the core')
    .argument('<tool>', "the tool's name, such as write_file")
    .argument('[arguments]', 'a JSON object', jsonObject, {})
    .prints(onDevice(lazy(runs, 'callTool')));

  withRunOptions(add(edge, 'run <goal>'))
    .description('run the agent with the model in THROUGHLINE_MODEL, which must be on this machine')
    .prints(onDevice(lazy(runs, 'runAgent')));

  const approvals = edge.subcommand('approvals', 'list, approve and deny the calls that wait here');

  add(approvals, 'list', { isDefault: true })
    .description('list the waiting calls, oldest first')
    .prints(onDevice(lazy(waiting, 'listWaiting')));

  add(approvals, 'show <approval>')
    .description('print exactly what would run')
    .prints(onDevice(lazy(waiting, 'showWaiting')));

  for (const decision of DECISIONS)
    add(approvals, `${decision} <approval>`)
      .description(decision === 'approve' ? 'approve one call, and run it' : 'deny one call')
      .option('--reason <text>', 'the reason to record with the decision')
      .prints(onDevice(lazy(waiting, decision)));

  add(edge, 'export <file>')
    .description('write the signed trail, for "audit verify"')
    .prints(onDevice(lazy(trail, 'exportTrail')));

  add(edge, 'sync')
    .description('hand over what waits and upload the trail, as the daemon does when it attaches')
    .prints(onDevice(lazy(trail, 'sync')));
}

function add(parent: Command, usage: string, options?: { isDefault: boolean }): Command {
  return parent
    .command(usage, options)
    .option('--device <slug>', 'the device to use, if this machine has enrolled several');
}

function withRunOptions(command: Command): Command {
  return command
    .choice('--mode <mode>', "the run's mode (default: the agent's)", MODES)
    .option('--untrusted', "mark the text as somebody else's, which taints the run");
}

/** Gives the action this machine's device before the command's arguments. */
function onDevice<Args extends unknown[]>(
  action: (device: LocalDevice, ...args: Args) => Promise<Output>,
) {
  return async (...args: Args): Promise<Output> => {
    const command = args.at(-1) as Command;
    const device = await (await runs()).findDevice(command.opts());
    // The output does not wait for the device's MCP servers to stop.
    return action(device, ...args).finally(() => void device.close());
  };
}
