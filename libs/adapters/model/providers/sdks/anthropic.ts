import { createAnthropic } from '@ai-sdk/anthropic';
import { CACHED, type StreamFrom } from '../sdk';

export const streamFrom: StreamFrom = ({ id }, options, { settings }) =>
  createAnthropic(settings)(id).doStream({ ...options, providerOptions: CACHED });
