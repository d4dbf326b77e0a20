import { ROLES, type Role, type Scope } from '#libs/contracts';
import { Described, Name, OneScope, Optional, Scopes, SomeOf, Text, Texts } from '../http/fields';
import { PageQuery } from '../http/parameters';

export class NewPrincipal {
  @Name()
  name!: string;

  @Optional('The default is all scopes except those of MCP servers.')
  @Scopes()
  scopes?: Scope[];
}

export class NewScopes {
  @Scopes()
  scopes!: Scope[];
}

export class NewKey {
  @Name()
  name!: string;

  @SomeOf(ROLES, 1)
  roles!: Role[];

  @Optional("The default is the caller's own.")
  @Text()
  principalId?: string;

  @Optional("A `worker` key serves this agent. The default is the key's name.")
  @Text()
  agent?: string;
}

export class Revocation {
  @Optional(
    'The ids of issued items to keep, each with all that it issued. A caller that revokes itself without this field only signs out, and nothing else is revoked.',
  )
  @Texts({ maxLength: 100 })
  keep?: string[];
}

export class Recovery {
  @Described('Each random value is accepted once.')
  @Text({ minLength: 1, maxLength: 200 })
  nonce!: string;

  @Described('Give the present time, in RFC 3339.')
  @Text({ maxLength: 40 })
  at!: string;

  @Described('Give the hex HMAC-SHA-256 of `recovery\\n<nonce>\\n<at>` under the deployment key.')
  @Text({ maxLength: 200 })
  proof!: string;
}

export class ScopesQuery extends PageQuery {
  @Optional('Keep those for which this scope is effective.')
  @OneScope()
  scope?: Scope;

  @Optional(
    'Only an auditor may name another principal. By default an owner or a manager gets its own principal, and any other auditor gets all.',
  )
  @Text()
  principalId?: string;
}
