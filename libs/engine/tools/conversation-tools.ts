import type { ArgumentSchemas, ArgumentsOf, SessionEvent } from '#libs/contracts';
import { settled } from '../decisions/calls';
import { askQuestion } from '../decisions/questions';
import type { Run } from '../runs/run';
import { success } from '../transcript/results';
import { declareTool, type ToolDeclaration } from './built-ins';

/** The whole effect of such a tool is events in the session, which are stored with its dispatch. */
interface ConversationTool<Arguments = object> {
  begin(run: Run, callId: string, args: Arguments): SessionEvent[];
}

function conversationTool<const Schemas extends ArgumentSchemas>(
  declaration: ToolDeclaration<Schemas>,
  begin: ConversationTool<ArgumentsOf<Schemas>>['begin'],
): [string, ConversationTool] {
  return [declaration.name, { begin }];
}

const ASK_USER = declareTool({
  name: 'conversation.ask_user',
  description: 'Ask the user a question, and wait for an answer from any of their devices.',
  arguments: { required: { question: { type: 'string', minLength: 1 } } },
  effect: 'read',
  requiredScopes: ['run.write'],
});

/** This tool is for programs that act outside the core. An agent's calls pass the gate instead. */
const REQUEST_APPROVAL = declareTool({
  name: 'conversation.request_approval',
  description: 'Ask the user to approve something that the caller then does itself.',
  arguments: { required: { action: { type: 'string', minLength: 1 } }, optional: { details: {} } },
  effect: 'read',
  requiredScopes: ['run.write'],
  alwaysAsks: true,
});

export const CONVERSATION_TOOLS: ReadonlyMap<string, ConversationTool> = new Map([
  conversationTool(ASK_USER, (run, callId, { question }) => askQuestion(run, callId, question)),
  conversationTool(REQUEST_APPROVAL, (run, id) => [settled(run, id, success({ approved: true }))]),
]);
