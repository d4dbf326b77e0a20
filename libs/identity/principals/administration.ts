import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import {
  AGENT_NAME,
  Invalid,
  SCOPES,
  type Granted,
  type Issued,
  type Role,
  type Scope,
} from '#libs/contracts';
import { Streams } from '#libs/eventing';
import { Settings } from '#libs/settings';
import { addedScopes, assertConfigured } from '../access/configured-scopes';
import { authorOf, type Caller } from './grant';
import { newId } from './ids';
import { assertMayIssue, mintKey } from './keys';
import {
  createPrincipal,
  decideOnPrincipal,
  issueKey,
  principals,
  setPrincipalScopes,
} from './principal';

export class CreatePrincipal extends Command<Issued> {
  constructor(
    readonly caller: Caller,
    readonly name: string,
    readonly scopes: readonly Scope[] = SCOPES,
  ) {
    super();
  }
}

@CommandHandler(CreatePrincipal)
export class CreatePrincipalHandler implements ICommandHandler<CreatePrincipal> {
  constructor(private readonly streams: Streams) {}

  async execute({ caller, name, scopes }: CreatePrincipal): Promise<Issued> {
    assertMayIssue(caller, ['owner']);
    const principalId = newId();
    const { key, token } = mintKey(principalId, 'owner', ['owner']);
    await this.streams.begin(
      principals,
      principalId,
      { ...authorOf(caller), principalId },
      (stored) => (stored ? [] : createPrincipal(principalId, name, scopes, key)),
    );
    return { id: principalId, token };
  }
}

export class SetPrincipalScopes extends Command<Granted> {
  constructor(
    readonly caller: Caller,
    readonly principalId: string,
    readonly scopes: readonly Scope[],
  ) {
    super();
  }
}

@CommandHandler(SetPrincipalScopes)
export class SetPrincipalScopesHandler implements ICommandHandler<SetPrincipalScopes> {
  constructor(
    private readonly streams: Streams,
    private readonly settings: Settings,
  ) {}

  async execute({ caller, principalId, scopes }: SetPrincipalScopes): Promise<Granted> {
    const principal = await decideOnPrincipal(this.streams, principalId, authorOf(caller), (it) => {
      assertConfigured(this.settings, addedScopes(it.scopes, scopes));
      return setPrincipalScopes(it, scopes);
    });
    return { id: principalId, scopes: principal.scopes };
  }
}

interface KeyRequest {
  readonly name: string;
  readonly roles: readonly Role[];
  readonly principalId?: string;
  readonly agent?: string;
}

export class IssueKey extends Command<Issued> {
  constructor(
    readonly caller: Caller,
    readonly request: KeyRequest,
  ) {
    super();
  }
}

@CommandHandler(IssueKey)
export class IssueKeyHandler implements ICommandHandler<IssueKey> {
  constructor(private readonly streams: Streams) {}

  async execute({ caller, request }: IssueKey): Promise<Issued> {
    const { name, roles, principalId = caller.credential.principalId } = request;
    assertMayIssue(caller, roles);
    const agent = agentFor(request);
    const { key, token } = mintKey(principalId, name, roles);
    await decideOnPrincipal(this.streams, principalId, authorOf(caller), (principal) =>
      issueKey(principal, { ...key, agent }),
    );
    return { id: key.keyId, token };
  }
}

/** Unless told otherwise, a worker's key serves the agent that it is named after. */
function agentFor({ name, roles, agent }: KeyRequest): string | undefined {
  const isWorker = roles.includes('worker');
  if (agent === undefined) return isWorker && AGENT_NAME.test(name) ? name : undefined;
  if (!isWorker) throw new Invalid('agent is only for a key with the role worker.');
  if (!AGENT_NAME.test(agent)) throw new Invalid("agent must be an agent's name.");
  return agent;
}
