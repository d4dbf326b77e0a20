import { Body, Controller, Get, Param, Post, Query } from '@nestjs/common';
import { CommandBus, QueryBus } from '@nestjs/cqrs';
import { ApiTags } from '@nestjs/swagger';
import {
  APPROVAL_STATUSES,
  ApprovalView,
  DECISIONS,
  ORDERS,
  Resolved,
  listOf,
  type ApprovalDecision,
  type ApprovalStatus,
  type Order,
} from '#libs/contracts';
import type { Caller } from '#libs/identity';
import { ResolveApproval } from '#libs/sessions';
import { GetApproval, ListApprovals } from '#projections';
import { APPROVAL, IDS, pageOf } from '../examples';
import { Authenticated, ForSharedDevices, Needs } from '../http/access';
import { OneOf, Optional, Text } from '../http/fields';
import { Responds } from '../http/openapi';
import { PageQuery } from '../http/parameters';

class Decision {
  @OneOf(DECISIONS)
  decision!: ApprovalDecision;

  @Optional('The agent sees the reason for a denial.')
  @Text({ maxLength: 4000 })
  reason?: string;
}

class ApprovalsQuery extends PageQuery {
  @Optional(
    'List only the approvals of this session. Those of its child runs are in their own sessions.',
  )
  @Text()
  sessionId?: string;

  @Optional('List only the approvals that have this status now.')
  @OneOf(APPROVAL_STATUSES)
  status?: ApprovalStatus;

  @Optional('The list begins with the `oldest` request by default.')
  @OneOf(ORDERS)
  order?: Order;
}

@ApiTags('Approvals')
@ForSharedDevices('approval')
@Controller('v1/approvals')
export class ApprovalsController {
  constructor(
    private readonly commands: CommandBus,
    private readonly queries: QueryBus,
  ) {}

  @Get()
  @Needs('approval.read')
  @Responds(200, listOf(ApprovalView), 'List approvals', {
    description:
      'With `status=pending`, this is what waits for the person, across all sessions. Read it again when `GET /v1/changes` sends `approval.changed`. A shared device gets only the approvals of its own sessions.',
    example: { query: { status: 'pending' }, answer: pageOf(APPROVAL) },
  })
  listApprovals(@Authenticated() caller: Caller, @Query() query: ApprovalsQuery) {
    return this.queries.execute(new ListApprovals(caller, query, query.page));
  }

  @Get(':id')
  @Needs('approval.read')
  @Responds(200, ApprovalView, 'Get an approval', {
    description:
      'Show `tool` and `arguments` to the person in full, since the approval is bound to exactly those. An approval that nobody decides by `expiresAt` becomes a denial.',
    example: { answer: APPROVAL },
  })
  getApproval(@Authenticated() { credential }: Caller, @Param('id') id: string) {
    return this.queries.execute(new GetApproval(credential.principalId, id));
  }

  @Post(':id/resolve')
  @Needs('approval.resolve')
  @Responds(200, Resolved, 'Approve or deny a call', {
    description:
      "The first decision wins. Repeating it succeeds, and the opposite one is a 409. The answer comes before the call runs: the session's stream gets `approval.resolved`, and later `tool.settled` with the outcome. After a denial the run goes on, and the agent is told the `reason`.",
    errors: ['approval_already_resolved'],
    example: {
      body: { decision: 'approve' },
      answer: { id: IDS.approvals, decision: 'approve', status: 'approved' },
    },
  })
  resolveApproval(
    @Authenticated() caller: Caller,
    @Param('id') id: string,
    @Body() { decision, reason }: Decision,
  ) {
    return this.commands.execute(new ResolveApproval(caller, id, decision, reason));
  }
}
