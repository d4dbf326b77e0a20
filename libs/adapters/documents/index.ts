export * from './contents';
export { MAX_DOCUMENT_BYTES } from './limits';
export * from './read';
export { readTextPart, sourceOf, type Source, type TextPart } from './source';
