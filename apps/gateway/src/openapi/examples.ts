import { IDS } from '../examples';
import type { Operation } from './operation';

const BY_COLLECTION: Readonly<Record<string, string | undefined>> = IDS;

/** Moves each part of an operation's example request to where OpenAPI has a place for it. */
export function withExample(declared: Operation, path: string): Operation {
  const { 'x-example': example = {}, requestBody, ...operation } = declared;
  const parameters = operation.parameters.map((parameter) => {
    const { name } = parameter;
    if (parameter.in === 'query') return { ...parameter, example: example.query?.[name] };
    if (parameter.in !== 'path') return parameter;
    const collection = RegExp(`(\\w+)/\\{${name}\\}`).exec(path)?.[1] ?? '';
    return { ...parameter, example: example.path?.[name] ?? BY_COLLECTION[collection] };
  });
  for (const content of Object.values(requestBody?.content ?? {})) content.example = example.body;
  return { ...operation, parameters, requestBody };
}
