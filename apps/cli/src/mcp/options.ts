/** With `fallback`, this device runs the calls while the core is unreachable. */
export const ROUTES = ['core', 'fallback', 'local'] as const;

export interface GatewayOptions {
  readonly name: string;
  readonly wait: number;
  readonly route: (typeof ROUTES)[number];
  readonly device?: string;
  readonly permissionPrompt?: boolean;
  readonly enrollAgain?: boolean;
}
