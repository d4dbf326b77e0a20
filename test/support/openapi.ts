/** Servers of one build have one document, so the first answer serves all test files of a worker. */
let cache = globalThis.ofWorker;

export async function openApi(url) {
  return (cache.description ??= await globalThis.ofWorker.readDescription(url));
}

/** A test file whose server is another build calls this first. */
export function expectAnotherApi() {
  cache = {};
}

export async function assertDocumented(url, method, path, { status, headers, body }) {
  const api = await openApi(url);
  if (!api) return;
  const operation = api.operations.find(
    (it) => it.method === method && it.pattern.test(path.split('?')[0]),
  );
  const { content } =
    status < 400 ? operation.responses[status] : api.operations[0].responses.default;
  if (status === 204) return expect(content).toBeUndefined();
  const [[type, { schema }]] = Object.entries(content);
  const validate = api.ajv.getSchema(`api${schema.$ref}`);
  if (!headers.get('content-type').startsWith(type) || !validate(body)) {
    throw new Error(
      `${method} ${path} departs from its description: ${api.ajv.errorsText(validate.errors)}`,
    );
  }
  if (schema.$ref.endsWith('/EnvelopeList')) await assertEventsDocumented(url, body.items);
}

/** Checks each stored event against the schema of its type and version. */
export async function assertEventsDocumented(url, events) {
  const api = await openApi(url);
  for (const event of api ? events : []) {
    const name = api.eventSchemas.get(`${event.type} ${event.schemaVersion}`);
    // Drafts have no schema, and neither has a type that only a later release would know.
    if (!name) continue;
    const validate = api.ajv.getSchema(`api#/components/schemas/${name}`);
    if (!validate(event))
      throw new Error(`${event.type} departs from ${name}: ${api.ajv.errorsText(validate.errors)}`);
  }
}
