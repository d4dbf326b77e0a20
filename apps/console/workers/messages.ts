import type { Change } from 'throughline/client';

/** A tab sends this to the link's worker when it opens, and whenever it becomes visible. */
export interface ConnectRequest {
  readonly url: string;
  readonly token: string;
  readonly channel: string;
}

/** The link's worker sends this to all tabs. */
export type LinkUpdate =
  | { readonly is: 'connected' | 'disconnected' | 'revoked' }
  | { readonly is: 'changed'; readonly change: Change };

export interface OpenRequest {
  readonly hash: string;
}
