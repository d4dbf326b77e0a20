import { Injectable } from '@nestjs/common';
import type { Change } from '#libs/contracts';
import { Streams } from '#libs/eventing';
import { artifacts } from '#libs/features/artifacts';
import { isId, sharedDeviceOf, type Grant } from '#libs/identity';
import { addressOf, isVisibleTo, sessions } from '#libs/sessions';

export interface Resource {
  readonly kind: Change['kind'] | 'run' | 'question';
  readonly id: string;
}

/** Decides what a shared device may see. Any other credential is limited by its scopes alone. */
@Injectable()
export class Visibility {
  constructor(private readonly streams: Streams) {}

  async sees(viewer: Grant, { kind, id }: Resource): Promise<boolean> {
    if (sharedDeviceOf(viewer) === undefined) return true;
    switch (kind) {
      case 'session':
        return isId(id) && isVisibleTo(viewer, (await this.streams.load(sessions, id)).state);
      case 'run':
      case 'approval':
      case 'question':
        return this.sees(viewer, { kind: 'session', id: addressOf(kind, id).sessionId });
      case 'artifact':
        return isId(id) && this.seesArtifact(viewer, id);
      case 'device':
        return id === viewer.credential.id;
      case 'memory':
      case 'schedule':
        return false;
    }
  }

  private async seesArtifact(viewer: Grant, id: string): Promise<boolean> {
    const artifact = (await this.streams.load(artifacts, id)).state?.view;
    if (!artifact) return false;
    const { sessionId, origin, storedAt } = artifact;
    if (sessionId !== null) return this.sees(viewer, { kind: 'session', id: sessionId });
    return origin.id === viewer.credential.id && storedAt >= (viewer.sharedSince ?? '');
  }
}
