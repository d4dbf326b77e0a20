import type { CallContext, LocalTool } from '#libs/client';
import {
  inputSchemaOf,
  type ArgumentSchemas,
  type ArgumentsOf,
  type ToolOffer,
} from '#libs/contracts';
import type { Json } from '#libs/platform/json';

interface Declaration<Schemas extends ArgumentSchemas> extends Omit<ToolOffer, 'inputSchema'> {
  readonly arguments: Schemas;
  readonly run: (args: ArgumentsOf<Schemas>, context: CallContext) => Promise<Json>;
}

/** Declares a tool of this device. Its arguments are checked against their schemas before it runs. */
export function localTool<const Schemas extends ArgumentSchemas>(
  tool: Declaration<Schemas>,
): LocalTool {
  const { arguments: schemas, run, ...offer } = tool;
  return { offer: { ...offer, inputSchema: inputSchemaOf(schemas) }, run };
}
