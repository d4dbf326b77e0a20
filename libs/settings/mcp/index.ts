// A device loads this part to read an MCP host's file, so it imports no YAML and no other section.
export * from '../mistakes';
export * from '../text-file';
export { BadEntry } from './placeholders';
export * from './server-config';
