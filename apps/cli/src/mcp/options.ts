/** `fallback` uses this device when the core is unreachable. The user chooses, never the model. */
export const ROUTES = ['core', 'fallback', 'local'] as const;

export interface GatewayOptions {
  readonly name: string;
  readonly wait: number;
  readonly route: (typeof ROUTES)[number];
  readonly device?: string;
  readonly permissionPrompt?: boolean;
  readonly enrollAgain?: boolean;
}
