import { SCOPES } from '#libs/contracts';
import {
  builtInTools,
  Policy,
  advanceCalls,
  approvalFor,
  circumstancesOf,
  classified,
  requestersOf,
  answerQuestion,
  authorize,
  cancelRun,
  claimRun,
  coreResult,
  deviceTool,
  expireApprovals,
  openCalls,
  openSession,
  recordStep,
  resolveApproval,
  settleCall,
  submitMessage,
} from '#libs/engine';
import { sessions } from '#libs/sessions';
import { Limits } from '#libs/settings';
import { NOW, Scenario } from './given';

// The commands of a session as decisions for a `Scenario`, with what their handlers would look up.

const SESSION_ID = 'a'.repeat(24);
export const phone = { kind: 'device', id: 'phone', principalId: 'p' };
export const grant = (scopes = SCOPES) => ({ scopes, readings: [] });

/** A tool is given as an offer, or as an effect, which stands for a tool of that name. */
export const offerOf = (tool) => ({
  inputSchema: {},
  ...(typeof tool === 'string' ? { name: tool, effect: tool } : tool),
});

function toolOf(tool) {
  if (tool === 'ask') return builtInTools().find(({ name }) => name === 'conversation.ask_user');
  return tool === 'unknown'
    ? undefined
    : deviceTool({ id: 'laptop', slug: 'laptop' }, offerOf(tool));
}

export const AGENT = { tools: ['*'], clearance: null };
const NO_POLICY = new Policy();

export const ONLINE = { id: 'laptop', link: { epoch: 1 } };
export const OFFLINE = { ...ONLINE, link: null, detachedAt: NOW.toISOString() };

export function opened(settings = {}) {
  const opening = {
    sessionId: SESSION_ID,
    principalId: 'p',
    agent: { name: 'direct', version: 1 },
    mode: 'ask',
    onDeviceOffline: 'fail',
    origin: { kind: 'device', id: 'phone' },
  };
  return new Scenario(sessions).given((state) => openSession(state, { ...opening, ...settings }));
}

export const submit =
  ({ key = undefined, content = 'hello', trust = 'USER', scopes = SCOPES } = {}) =>
  (state, revision) =>
    submitMessage(state, {
      ...{ messageId: 'm', content, trust, submitter: phone, scopes, nonce: '000000', revision },
      idempotency: key === undefined ? null : { keyDigest: key, requestDigest: content },
    });

export const claim =
  (lapsedEpoch = undefined) =>
  ({ run }) =>
    claimRun(run, { nodeId: 'n', lapsedEpoch });

export const step =
  (...tools) =>
  (state) =>
    recordStep(
      state,
      state.run,
      {
        messageId: 'm',
        text: '',
        proposals: tools.map((tool) => (tool.tool ? tool : { tool, arguments: {} })),
      },
      { steps: Infinity, toolCalls: Infinity },
    );

/** The nth call is of the nth tool. `requester` is the grant of each requester, or a function of its id. */
export const advance =
  (
    tools,
    {
      now = NOW,
      device = ONLINE,
      requester = grant(),
      executor = grant(),
      approver = grant(),
      policy = NO_POLICY,
      agent = {},
    } = {},
  ) =>
  (session) => {
    const { run } = session;
    const requesters = requestersOf(run).map(({ id }) =>
      typeof requester === 'function' ? requester(id) : requester,
    );
    const assessments = openCalls(run).map((call) => {
      const given = tools[run.calls.indexOf(call)];
      const pinned = toolOf(given);
      if (!pinned) return { call, rejection: coreResult('unavailable', 'tool.not_registered', '') };
      const use = {
        tool: classified(pinned, policy),
        arguments: given.arguments ?? { question: 'why?' },
      };
      const request = {
        ...use,
        ...circumstancesOf(session, run, { ...AGENT, ...agent }),
        approval: approvalFor(run, call.id),
      };
      return {
        call,
        ...use,
        device: pinned.device ? { contracts: [pinned.device.contract], ...device } : undefined,
        ruling: authorize(policy, request, { requesters, executor, approver }),
      };
    });
    return advanceCalls({ session, run, limits: new Limits(), now }, assessments);
  };

export const resolve =
  (decision, n = 0, now = NOW) =>
  ({ run }) =>
    resolveApproval(run, {
      approvalId: run.approvals[n]?.id,
      decision,
      reason: null,
      by: phone,
      now,
    });

export const expire =
  (now, n = 0) =>
  ({ run }) =>
    expireApprovals(run, [run.approvals[n]?.id], now);

export const answer =
  (n = 0, by = phone) =>
  ({ run, ...state }) =>
    answerQuestion(state, run, {
      trust: 'USER',
      questionId: run.questions[n]?.id,
      content: 'because',
      by,
    });

export const deviceAnswers =
  (n = 0) =>
  (state) =>
    settleCall(state, state.run, state.run.calls[n], {
      outcome: 'succeeded',
      code: null,
      output: 1,
      error: null,
      trust: 'EXTERNAL_UNTRUSTED',
    });

export const cancel = ({ run }) => cancelRun(run, 'requested');
