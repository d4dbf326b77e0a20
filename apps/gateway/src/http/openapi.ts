import { HttpCode, SetMetadata, applyDecorators } from '@nestjs/common';
import {
  ApiExtension,
  ApiOperation,
  ApiResponse,
  type ApiResponseCommonMetadata,
} from '@nestjs/swagger';
import { z } from 'zod';
import { referenceTo, type ErrorCode, type StreamView } from '#libs/contracts';
import type { Frame } from '../streaming/event-stream';

export const ANSWERS_LIST = Symbol('answers with a list');

/** A route answers with JSON, a stream of frames, text, a file or nothing. */
type AnyView = z.ZodType | StreamView | `text/${string}` | '*/*' | null;

export interface ExampleRequest {
  /** By default a parameter gets the id that `examples/ids.ts` has for the word before it. */
  readonly path?: Readonly<Record<string, string>>;
  readonly query?: Readonly<Record<string, string | number>>;
  readonly body?: object | string;
}

type ExampleAnswer<View> = View extends null
  ? { readonly answer?: never }
  : {
      readonly answer: View extends z.ZodType
        ? z.infer<View>
        : View extends StreamView
          ? readonly Frame[]
          : string;
    };

interface Details<View> {
  /** Says what the schemas cannot: what a repeat does, what follows, and which events to expect. */
  readonly description: string;
  /** Lists the route's own codes. `openapi/errors.ts` adds those that follow from its declarations. */
  readonly errors?: readonly ErrorCode[];
  /** A test sends this request to a server, and compares the shapes of the two answers. */
  readonly example: ExampleRequest & ExampleAnswer<View>;
}

/** A method can be given this decorator only if it returns what the view describes. */
type Returning<View, Answer = View extends z.ZodType ? z.infer<View> : unknown> = (
  controller: object,
  method: string,
  descriptor: { value?: (...parameters: never[]) => Answer | Promise<Answer> },
) => void;

/** Declares a route's status and response, and all that the OpenAPI document tells of it. */
export function Responds<View extends AnyView>(
  status: number,
  view: View,
  summary: string,
  { description, errors = [], example }: Details<NoInfer<View>>,
): Returning<View> {
  const { answer, ...request } = example;
  const content = contentOf(view, answer);
  return applyDecorators(
    HttpCode(status),
    SetMetadata(
      ANSWERS_LIST,
      status === 200 && view instanceof z.ZodObject && 'nextCursor' in view.shape,
    ),
    ApiOperation({ summary, description }),
    ApiResponse({ status, description: 'Success', content }),
    ApiExtension('x-errors', errors),
    ApiExtension('x-example', request),
  );
}

type Content = ApiResponseCommonMetadata['content'];

/** Many generators know a download only by the first of these types. */
export function fileContent(example?: unknown): Content {
  const file = { schema: { type: 'string', format: 'binary' }, example };
  return { 'application/octet-stream': file, '*/*': file };
}

function contentOf(view: AnyView, example: unknown): Content {
  if (view === null) return undefined;
  if (view instanceof z.ZodType)
    return { 'application/json': { schema: referenceTo(view), example } };
  if (typeof view !== 'string') {
    // The schema is that of one frame, and so each frame is an example of its own.
    const examples = (example as Frame[]).map(
      ({ id, ...frame }, n) =>
        [`frame${n + 1}`, { value: { id: id?.toString(), ...frame } }] as const,
    );
    return {
      'text/event-stream': {
        schema: referenceTo(view.frame),
        examples: Object.fromEntries(examples),
      },
    };
  }
  if (view !== '*/*') return { [view]: { schema: { type: 'string' }, example } };
  return fileContent(example);
}
