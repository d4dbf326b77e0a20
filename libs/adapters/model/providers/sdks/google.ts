import { createGoogleGenerativeAI } from '@ai-sdk/google';
import type { StreamFrom } from '../sdk';

export const streamFrom: StreamFrom = ({ id }, options, { settings }) =>
  createGoogleGenerativeAI(settings)(id).doStream(options);
