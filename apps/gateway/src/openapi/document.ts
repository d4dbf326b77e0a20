import { createRequire } from 'node:module';
import type { INestApplication } from '@nestjs/common';
import { DocumentBuilder, SwaggerModule, type OpenAPIObject } from '@nestjs/swagger';
import { schemaAddress } from '#libs/contracts';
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
  const { version } = createRequire(__filename)('#package') as { version: string };
  const heading = new DocumentBuilder()
    .setTitle('Throughline')
    .setDescription(introduction())
    .setVersion(version)
    .addServer('/')
    .addBearerAuth({ type: 'http', scheme: 'bearer', bearerFormat: 'opaque' });
  for (const [name, description] of Object.entries(TAGS)) heading.addTag(name, description);
  const document = SwaggerModule.createDocument(app, heading.build(), {
    operationIdFactory: (_, method) => method,
  });

  const bodies = document.components?.schemas ?? {};
  for (const [path, methods] of Object.entries(document.paths)) {
    const operations = methods as Record<string, Operation>;
    for (const [method, operation] of Object.entries(operations)) {
      const { requestBody } = operation;
      if (requestBody) requestBody.required = !mayBeEmpty(requestBody, bodies);
      operations[method] = withErrors(withExample({ security: [], ...operation }, path), method);
    }
  }
  for (const body of Object.values(bodies)) Object.assign(body, { additionalProperties: false });
  const schemas = { ...bodies, ...viewSchemas() };
  const components = { ...document.components, schemas, responses: SHARED_RESPONSES };
  return { ...document, components };
}

/** The server takes an absent body for one with no fields. */
function mayBeEmpty({ content }: NonNullable<Operation['requestBody']>, bodies: Schemas): boolean {
  const schema = content['application/json']?.schema ?? {};
  return Object.entries(bodies).some(
    ([name, body]) =>
      '$ref' in schema &&
      schema.$ref === schemaAddress(name) &&
      !('required' in body && body.required),
  );
}
