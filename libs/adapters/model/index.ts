// The functions are loaded on first use: the providers' SDKs are a large part of start-up time and memory.
import type { modelStep as step } from './model-step';
import type { titleFor as title } from './title';
import type { checkModel as check } from './model-check';

export type { ModelCheck } from './model-check';
export * from './turn';

export const modelStep: typeof step = async (...args) =>
  (await import('./model-step.js')).modelStep(...args);

export const checkModel: typeof check = async (...args) =>
  (await import('./model-check.js')).checkModel(...args);

export const titleFor: typeof title = async (...args) =>
  (await import('./title.js')).titleFor(...args);
