import type { Api } from '#libs/settings';
import type { StreamFrom } from '../sdk';

/** Each SDK is large, so only that of the model in use is loaded. */
export const SDKS: Record<Api, () => Promise<{ streamFrom: StreamFrom }>> = {
  openai: () => import('./openai.js'),
  anthropic: () => import('./anthropic.js'),
  google: () => import('./google.js'),
  compatible: () => import('./compatible.js'),
};
