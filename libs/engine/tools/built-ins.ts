import { inputSchemaOf, type ArgumentSchemas, type Tool } from '#libs/contracts';

type Derived = 'inputSchema' | 'idempotent' | 'device' | 'server';

export interface ToolDeclaration<Schemas extends ArgumentSchemas> extends Omit<Tool, Derived> {
  readonly name: `${string}.${string}`;
  readonly arguments: Schemas;
  readonly idempotent?: boolean;
}

const declared: Tool[] = [];

/** Declares a tool of the core itself. A reserved name throws, and so stops start-up. */
export function declareTool<const Schemas extends ArgumentSchemas>(
  declaration: ToolDeclaration<Schemas>,
): ToolDeclaration<Schemas> {
  const { arguments: schemas, idempotent = false, ...rest } = declaration;
  if (/^(device|mcp)\./.test(rest.name))
    throw new Error(`The built-in tool ${rest.name} has a reserved name.`);
  declared.push({ ...rest, inputSchema: inputSchemaOf(schemas), idempotent, device: null });
  return declaration;
}

/** Lists the declared tools by name. The order is fixed because a pin is named by its digest. */
export function builtInTools(): Tool[] {
  return declared.toSorted((a, b) => (a.name < b.name ? -1 : 1));
}
