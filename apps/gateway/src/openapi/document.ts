import { createRequire } from 'node:module';
import type { INestApplication } from '@nestjs/common';
import { DocumentBuilder, SwaggerModule, type OpenAPIObject } from '@nestjs/swagger';
import { schemaAddress } from '#libs/contracts';
import { NoFields } from '../http/parameters';
import { SHARED_RESPONSES, withErrors } from './errors';
import { withExample } from './examples';
import { TAGS, introduction } from './introduction';
import type { Operation } from './operation';
import { viewSchemas, type Schemas } from './schemas';

export function serveOpenApi(app: INestApplication): void {
  SwaggerModule.setup('docs', app, () => documentOf(app), {
    jsonDocumentUrl: 'openapi.json',
    raw: ['json'],
    customSiteTitle: 'Throughline API',
    // By default the page sends the document's address to a validator on the internet.
    swaggerOptions: { validatorUrl: null },
  });
}

function documentOf(app: INestApplication): OpenAPIObject {
  const { version, license } = createRequire(__filename)('#package') as Record<
    'version' | 'license',
    string
  >;
  const heading = new DocumentBuilder()
    .setTitle('Throughline')
    .setDescription(introduction())
    .setVersion(version)
    .setLicense(license, `https://spdx.org/licenses/${license}.html`)
    .addServer('/')
    .addBearerAuth({ type: 'http', scheme: 'bearer', bearerFormat: 'opaque' });
  for (const [name, description] of Object.entries(TAGS)) heading.addTag(name, description);
  const document = SwaggerModule.createDocument(app, heading.build(), {
    operationIdFactory: (_, method) => method,
  });

  const { [NoFields.name]: _, ...bodies } = document.components?.schemas ?? {};
  for (const [path, methods] of Object.entries(document.paths)) {
    const operations = methods as Record<string, Operation>;
    for (const [method, operation] of Object.entries(operations)) {
      const declared = { security: [], ...operation, requestBody: bodyOf(operation, bodies) };
      operations[method] = withErrors(withExample(declared, path), method);
    }
  }
  for (const body of Object.values(bodies)) Object.assign(body, { additionalProperties: false });
  const schemas = { ...bodies, ...viewSchemas() };
  const components = { ...document.components, schemas, responses: SHARED_RESPONSES };
  return { ...document, components };
}

/** The server takes an absent body for an empty one, and a client need not know of `NoFields`. */
function bodyOf({ requestBody }: Operation, bodies: Schemas): Operation['requestBody'] {
  const schema = requestBody?.content['application/json']?.schema ?? {};
  if (!requestBody || !('$ref' in schema)) return requestBody;
  const body = bodies[schema.$ref.slice(schemaAddress('').length)];
  return body && { ...requestBody, required: 'required' in body && body.required !== undefined };
}
