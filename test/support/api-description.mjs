import { Ajv } from 'ajv';

/** Reads a server's OpenAPI document. Its validators are compiled when they are first used. */
export async function readDescription(url) {
  const response = await fetch(`${url}/openapi.json`);
  if (!response.ok) return undefined;
  const document = await response.json();
  // Ajv knows OpenAPI's `nullable` only beside a `type`, and not for an `enum`.
  const components = JSON.parse(JSON.stringify(document.components), (_, schema) => {
    if (schema?.nullable !== true) return schema;
    delete schema.nullable;
    return { anyOf: [{ type: 'null' }, schema] };
  });
  const ajv = new Ajv({ strict: false, validateFormats: false }).addSchema({ components }, 'api');
  const operations = Object.entries(document.paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({
      ...operation,
      path,
      method: method.toUpperCase(),
      pattern: new RegExp(`^${path.replace(/\{\w+\}/g, '[^/]*')}$`),
    })),
  );
  return { document, ajv, operations };
}
