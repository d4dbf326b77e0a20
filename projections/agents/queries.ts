import type { AgentView } from '#libs/contracts';
import type { PageRequest } from '#libs/eventing';
import { ListRows } from '../row-queries';
import { agentsTable, type AgentRow } from './projection';

export class ListAgents extends ListRows<AgentView> {
  constructor(page: PageRequest) {
    super(page, 'oldest first', {
      tables: [agentsTable],
      text: 'select position, latest from throughline.agents',
      itemOf: ({ latest }: AgentRow) => latest,
    });
  }
}
