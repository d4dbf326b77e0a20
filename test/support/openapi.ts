/** Servers of one build have one document, so the first answer serves all test files of a worker. */
let cache = globalThis.ofWorker;

export async function openApi(url) {
  return (cache.description ??= await globalThis.ofWorker.readDescription(url));
}

/** A test file whose server is another build calls this first. */
export function expectAnotherApi() {
  cache = {};
}

function operationFor({ operations }, method, path) {
  return operations.find((it) => it.method === method && it.pattern.test(path.split('?')[0]));
}

export function assertFits({ ajv }, { $ref }, value, what) {
  const validate = ajv.getSchema(`api${$ref}`);
  if (!validate(value))
    throw new Error(`${what} departs from its description: ${ajv.errorsText(validate.errors)}`);
}

export async function assertDocumented(url, method, path, { status, headers, body }) {
  const api = await openApi(url);
  if (!api) return;
  const operation = operationFor(api, method, path);
  // A worker lacks most of the routes that the document has.
  const isRouted = operation && !body?.detail?.startsWith('There is no such route.');
  if (status >= 400 && isRouted) assertListed(operation, status, body.code);
  const { content } =
    status < 400 ? operation.responses[status] : api.document.components.responses.InternalError;
  if (status === 204) return expect(content).toBeUndefined();
  const [[type, { schema }]] = Object.entries(content);
  if (!headers.get('content-type').startsWith(type))
    throw new Error(`${method} ${path} does not answer with ${type}.`);
  assertFits(api, schema, body, `${method} ${path}`);
  if (schema.$ref.endsWith('/EnvelopeList')) await assertEventsDocumented(url, body.items);
}

export function assertListed(operation, status, code) {
  const { method, path, responses, 'x-errors': codes } = operation;
  const isListed = codes.includes(code) && (status === 500 || status in responses);
  if (!isListed)
    throw new Error(`${method} ${path} answered ${status} ${code}, which it does not list.`);
}

/** Checks each stored event against the schema of its type. */
export async function assertEventsDocumented(url, events) {
  const api = await openApi(url);
  for (const event of api ? events : []) {
    const $ref = api.document.components.schemas.StoredEvent.discriminator.mapping[event.type];
    // A type that only a later release would know has no schema.
    if ($ref) assertFits(api, { $ref }, event, $ref.split('/').at(-1));
  }
}

/** Checks the data of a stream's frames against the members of its union that their tags name. */
export async function assertFramesDocumented(url, method, path, frames) {
  const api = await openApi(url);
  const operation = operationFor(api, method, path);
  const resolved = ({ $ref }) => api.document.components.schemas[$ref.split('/').at(-1)];
  const frame = resolved(operation.responses[200].content['text/event-stream'].schema);
  const { propertyName, mapping } = resolved(frame.properties.data).discriminator;
  for (const { data } of frames) {
    const tag = data[propertyName];
    if (tag in mapping) assertFits(api, { $ref: mapping[tag] }, data, tag);
    // Only a stored event can be of a later release.
    else if (!('hash' in data)) throw new Error(`${path} sent ${tag}, which it does not describe.`);
  }
}
