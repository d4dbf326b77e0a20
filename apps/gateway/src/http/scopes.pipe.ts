import { Injectable, type ArgumentMetadata, type PipeTransform } from '@nestjs/common';
import type { Scope } from '#libs/contracts';
import { assertConfigured } from '#libs/identity';
import { Settings } from '#libs/settings';
import { NewScopes } from '../routes/identity.dto';

/** Refuses the scopes of MCP servers that are not configured, which a DTO cannot know. */
@Injectable()
export class ScopesPipe implements PipeTransform {
  constructor(private readonly settings: Settings) {}

  transform(input: unknown, { type, metatype }: ArgumentMetadata): unknown {
    // Only the handler of a replacement knows which of its scopes are new.
    if (type !== 'body' || metatype === NewScopes) return input;
    assertConfigured(this.settings, (input as { scopes?: Scope[] }).scopes ?? []);
    return input;
  }
}
