import { timingSafeEqual } from 'node:crypto';
import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import { Unauthenticated, type Issued } from '#libs/contracts';
import { Streams } from '#libs/eventing';
import { DeploymentKey } from '#libs/settings';
import { DEPLOYMENT_ID, deployments } from './deployment';
import { derivedId } from './ids';
import { FOUNDER_ROLES, mintKey } from './keys';
import { existingPrincipal, issueKey, principals } from './principal';
import { SignInAttempts } from './sign-in-attempts';

const PROOF_LIFE_MS = 5 * 60 * 1000;

interface RecoveryProof {
  readonly nonce: string;
  readonly at: string;
  readonly proof: string;
}

/** Gives whoever has the deployment key a new founder's key for the first principal. */
export class RecoverAccess extends Command<Issued> {
  constructor(
    readonly proof: RecoveryProof,
    readonly address: string,
    readonly requestId: string,
  ) {
    super();
  }
}

@CommandHandler(RecoverAccess)
export class RecoverAccessHandler implements ICommandHandler<RecoverAccess> {
  constructor(
    private readonly streams: Streams,
    private readonly deploymentKey: DeploymentKey,
    private readonly attempts: SignInAttempts,
  ) {}

  execute({ proof, address, requestId }: RecoverAccess): Promise<Issued> {
    return this.attempts.attempt(address, async () => {
      this.verify(proof);
      const { state: deployment } = await this.streams.load(deployments, DEPLOYMENT_ID);
      const principalId = deployment?.firstPrincipalId ?? '';
      // The key's id derives from the nonce, so a proof that was overheard cannot be used again.
      const keyId = derivedId('recovery', proof.nonce);
      const { key, token } = mintKey(principalId, 'recovered owner', FOUNDER_ROLES, keyId);
      const actor = { kind: 'recovery', id: keyId };
      const author = { actor, correlationId: requestId, causationId: null };
      const { events } = await this.streams.decide(principals, principalId, author, (principal) =>
        issueKey(existingPrincipal(principal), key),
      );
      if (events.length === 0) throw new Unauthenticated('This proof was already used.');
      return { id: keyId, token };
    });
  }

  private verify({ nonce, at, proof }: RecoveryProof): void {
    const expected = Buffer.from(this.deploymentKey.recoveryProof(nonce, at));
    const given = Buffer.from(proof);
    if (given.length !== expected.length || !timingSafeEqual(given, expected)) {
      throw new Unauthenticated("The proof was not made with this server's deployment key.");
    }
    const isRecent = Math.abs(Date.now() - Date.parse(at)) <= PROOF_LIFE_MS;
    if (!isRecent) {
      throw new Unauthenticated(
        "The proof's time is more than five minutes off the server's clock.",
      );
    }
  }
}
