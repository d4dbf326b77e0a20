import { createRequire } from 'node:module';
import { HttpCode, applyDecorators, type INestApplication } from '@nestjs/common';
import {
  ApiOperation,
  ApiResponse,
  type ApiResponseCommonMetadata,
  DocumentBuilder,
  SwaggerModule,
  type OpenAPIObject,
} from '@nestjs/swagger';
import { z } from 'zod';
import { DEVICE_LINK_PATH, Problem, nameEventViews, viewNames } from '#libs/contracts';

const SCHEMAS = '#/components/schemas/';

/** A method can be given this decorator only if it returns what the view describes. */
type Returning<View, Answer = View extends z.ZodType ? z.infer<View> : unknown> = (
  controller: object,
  method: string,
  descriptor: { value?: (...parameters: never[]) => Answer | Promise<Answer> },
) => void;

/** Declares a route's status, response and summary. Any other response is a problem document. */
export function Responds<View extends z.ZodType | `text/${string}` | '*/*' | null>(
  status: number,
  view: View,
  summary: string,
): Returning<View> {
  return applyDecorators(
    HttpCode(status),
    ApiOperation({ summary }),
    ApiResponse({ status, description: 'Success', content: contentOf(view) }),
    ApiResponse({
      status: 'default',
      description: 'A problem, with a stable `code`',
      content: { 'application/problem+json': { schema: referenceTo(Problem) } },
    }),
  );
}

function contentOf(view: z.ZodType | string | null): ApiResponseCommonMetadata['content'] {
  if (view === null) return undefined;
  if (typeof view !== 'string') return { 'application/json': { schema: referenceTo(view) } };
  return { [view]: { schema: { type: 'string', ...(view === '*/*' && { format: 'binary' }) } } };
}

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
    .setDescription(
      `\`x-needs\` lists the scopes or roles of which a caller needs one. Devices attach over a WebSocket at \`${DEVICE_LINK_PATH}\`.`,
    )
    .setVersion(version)
    .addBearerAuth({ type: 'http', scheme: 'bearer', bearerFormat: 'opaque' })
    .build();
  const document = SwaggerModule.createDocument(app, heading, {
    operationIdFactory: (_, method) => method,
  });

  const schemas = document.components?.schemas ?? {};
  for (const body of Object.values(schemas)) Object.assign(body, { additionalProperties: false });
  nameEventViews();
  // `io: 'input'` leaves the views open to further fields, which later versions may add.
  const views = z.toJSONSchema(viewNames, {
    target: 'openapi-3.0',
    io: 'input',
    uri: (id) => SCHEMAS + id,
  });
  for (const [name, { $id: _, ...view }] of Object.entries(views.schemas))
    Object.assign(schemas, { [name]: view });
  return { ...document, components: { ...document.components, schemas } };
}

function referenceTo(view: z.ZodType): { $ref: string } {
  return { $ref: `${SCHEMAS}${viewNames.get(view)?.id ?? ''}` };
}
