import { readFileSync } from 'node:fs';
import { addAgents } from './commands/agents';
import { addApprovals } from './commands/approvals';
import { addArtifacts } from './commands/artifacts';
import { addAudit } from './commands/audit';
import { addBackup } from './commands/backup';
import { addChat } from './commands/chat';
import { Command } from './commands/command';
import { addDevice } from './commands/device';
import { addDevices } from './commands/devices';
import { addDoctor } from './commands/doctor';
import { addEdge } from './commands/edge';
import { addKeys } from './commands/keys';
import { addLogin } from './commands/login';
import { addMcp } from './commands/mcp';
import { addMemory } from './commands/memory';
import { addNotifications } from './commands/notifications';
import { addOpen } from './commands/open';
import { addPairings } from './commands/pairings';
import { addPolicy } from './commands/policy';
import { addProjections } from './commands/projections';
import { addRuns } from './commands/runs';
import { addSchedules } from './commands/schedules';
import { addServe } from './commands/serve';
import { addSessions } from './commands/sessions';
import { addStore } from './commands/store';
import { addUsage } from './commands/usage';
import { guardRepeatedFlags } from './repeated-flags';

const { version, description } = JSON.parse(readFileSync(require.resolve('#package'), 'utf8')) as {
  version: string;
  description: string;
};

export function createProgram(): Command {
  const program = new Command('throughline').description(description).version(version);
  for (const add of [
    addServe,
    addDoctor,
    addOpen,
    addLogin,
    addChat,
    addDevice,
    addEdge,
    addMcp,
    addSessions,
    addRuns,
    addDevices,
    addApprovals,
    addMemory,
    addArtifacts,
    addSchedules,
    addNotifications,
    addPairings,
    addAgents,
    addUsage,
    addPolicy,
    addKeys,
    addAudit,
    addBackup,
    addProjections,
    addStore,
  ]) {
    add(program);
  }
  guardRepeatedFlags(program);
  return program;
}
