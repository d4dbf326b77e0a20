import { z } from 'zod';
import { CHANNELS } from '../../dist/libs/adapters/channels/index.js';
import { VARIABLES, configSchemaWith } from '../../dist/libs/settings/index.js';
import { code, table } from './markdown.mjs';

const TYPES = { array: 'list', object: 'mapping', string: 'text' };

export function settingsPage() {
  const { properties } = z.toJSONSchema(configSchemaWith(CHANNELS), {
    io: 'input',
    unrepresentable: 'any',
    override: noteWhatAbsenceMeans,
  });
  return [
    '# Settings',
    '## Variables',
    'No variable is required, and an empty one counts as unset. A name that looks like a misspelling of one of these stops start-up. Any other unknown `THROUGHLINE_` name is logged and ignored.',
    table(
      ['Variable', 'Meaning'],
      Object.entries(VARIABLES).map(([name, meaning]) => [code(name), meaning]),
    ),
    '## The configuration file',
    '`THROUGHLINE_CONFIG` names a YAML file in UTF-8, UTF-16 or Windows-1252. It is read at start-up, and every section is optional. A mistake stops start-up with a message that names its line. `throughline policy check <file>` checks a file beforehand.',
    ...Object.entries(properties).flatMap(([name, section]) => [
      `### ${code(name)}`,
      section.description,
      table(['Setting', 'Type', 'Default', 'Meaning'], rowsOf(section, '')),
    ]),
  ].join('\n\n');
}

/** JSON Schema loses the default of a transformed setting, so we ask the parser itself. */
function noteWhatAbsenceMeans({ zodSchema, jsonSchema }) {
  const { success, data } = z.safeParse(zodSchema, undefined);
  jsonSchema.whenAbsent = { success, data };
}

/** Lists the settings within a mapping, within each entry of a record, or within each item of a list. */
function rowsOf(schema, path) {
  if (schema.items) return rowsOf(schema.items, `${path}[]`);
  const members =
    schema.properties ?? (schema.additionalProperties && { '<name>': schema.additionalProperties });
  if (!members) throw new Error(`The setting ${path} has no description.`);
  return Object.entries(members).flatMap(([name, member]) => {
    const setting = path ? `${path}.${name}` : name;
    if (!member.description) return rowsOf(member, setting);
    return [[code(setting), typeOf(member), defaultOf(member), member.description]];
  });
}

function typeOf(schema) {
  const { type, enum: choices } = schema.anyOf?.[0] ?? schema;
  return choices?.map(code).join(', ') ?? TYPES[type] ?? type;
}

function defaultOf({ whenAbsent: { success, data } }) {
  if (!success) return 'required';
  return [data]
    .flat()
    .filter((it) => it !== undefined && it !== '' && typeof it !== 'object')
    .map(code)
    .join(', ');
}
