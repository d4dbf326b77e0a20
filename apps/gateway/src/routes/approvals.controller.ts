import { Body, Controller, Get, Param, Post, Query } from '@nestjs/common';
import { CommandBus, QueryBus } from '@nestjs/cqrs';
import { ApiTags } from '@nestjs/swagger';
import {
  APPROVAL_STATUSES,
  ApprovalView,
  Conflict,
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
import { GetApproval, GetOrigin, ListApprovals } from '#projections';
import { APPROVAL, IDS, pageOf } from '../examples';
import { Authenticated, ForSharedDevices, Needs } from '../http/access';
import { OneOf, Optional, Text } from '../http/fields';
import { Responds } from '../http/openapi';
import { PageQuery } from '../http/parameters';

class Decision {
  @OneOf(DECISIONS)
  decision!: ApprovalDecision;

  @Optional('The agent reads this with the result of the call, whether it is approved or denied.')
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
      'With `status=pending`, this is what waits for the person, across all sessions. With `order=newest` alone, it is the history. Read it again when `GET /v1/changes` sends `approval.changed`. A shared device gets only the approvals of its own sessions.',
    example: { query: { status: 'pending' }, answer: pageOf(APPROVAL) },
  })
  listApprovals(@Authenticated() caller: Caller, @Query() query: ApprovalsQuery) {
    return this.queries.execute(new ListApprovals(caller, query, query.page));
  }

  @Get(':id')
  @Needs('approval.read')
  @Responds(200, ApprovalView, 'Get an approval', {
    description:
      'Show `tool` and `arguments` to the person in full, since the approval is bound to exactly those. An approval that nobody decides by `expiresAt` becomes a denial. Once it is approved, `callStatus` follows the call, and `GET /v1/changes` sends `approval.changed` at each step.',
    example: { answer: APPROVAL },
  })
  getApproval(@Authenticated() { credential }: Caller, @Param('id') id: string) {
    return this.queries.execute(new GetApproval(credential.principalId, id));
  }

  @Post(':id/resolve')
  @Needs('approval.resolve')
  @Responds(200, Resolved, 'Approve or deny a call', {
    description:
      "The first decision wins. Repeating it succeeds with `alreadyResolved`, and the opposite one is a 409. Both name who decided. The answer comes before the call runs: the session's stream gets `approval.resolved`, and later `tool.settled` with the outcome. After a denial the run goes on. Either way, the agent is told the `reason`.",
    errors: ['approval_already_resolved'],
    example: {
      body: { decision: 'approve' },
      answer: {
        id: IDS.approvals,
        decision: 'approve',
        status: 'approved',
        resolvedBy: APPROVAL.requestedBy,
        alreadyResolved: false,
      },
    },
  })
  async resolveApproval(
    @Authenticated() caller: Caller,
    @Param('id') id: string,
    @Body() { decision, reason }: Decision,
  ) {
    try {
      return await this.commands.execute(new ResolveApproval(caller, id, decision, reason));
    } catch (error) {
      if (!(error instanceof Conflict && error.code === 'approval_already_resolved')) throw error;
      // Names come from read models, and the refusal stands even while those are unavailable.
      throw await this.namingTheWinner(error, caller, id).catch(() => error);
    }
  }

  private async namingTheWinner(refusal: Conflict, caller: Caller, id: string): Promise<Conflict> {
    const { principalId } = caller.credential;
    const { status, resolvedBy } = await this.queries.execute(new GetApproval(principalId, id));
    if (!resolvedBy || status === 'void') return refusal;
    const { kind, name } = await this.queries.execute(new GetOrigin(caller, resolvedBy.id));
    const winner = `the ${kind} ${JSON.stringify(name)}`;
    return new Conflict(refusal.code, `The approval is already ${status} by ${winner}.`);
  }
}
