import { useState, type ReactNode } from 'react';
import type { Schemas } from 'throughline/client';
import { useAction, type Perform } from '../parts/actions';
import { Copyable } from '../parts/copy';
import { useCloseDialog } from '../parts/dialog';
import { ActionForm, Check, Field, Select } from '../parts/form';
import { visible } from '../parts/visible';
import { useUnsent } from './composer/unsent';
import { useFamily } from './resending';
import type { Outgoing } from './sending';
import { AS_JSON, argumentsOf, fieldsOf, type ToolField } from './tool-fields';

interface Props {
  readonly tools: readonly Schemas['Tool'][];
  readonly send: (message: Outgoing) => Promise<void>;
}

/** Writes the `/call` line that an agent without a model understands. */
export function ToolForm({ tools, send }: Props): ReactNode {
  const [name, setName] = useState<string>();
  const [isJson, setJson] = useState(false);
  const deviceTool = tools.find(({ deviceId }) => deviceId);
  const tool = tools.find((it) => it.name === name) ?? deviceTool ?? tools[0];
  return (
    <div className="stack">
      {!deviceTool && (
        <>
          <small>
            This conversation has no tools from a device. To share a folder, run this on its
            machine:
          </small>
          <Copyable label="command" text="npx throughline device --share <folder>" />
        </>
      )}
      {tool && (
        <>
          <Select
            label="Tool"
            hint={visible(tool.description)}
            value={tool.name}
            onChange={setName}
          >
            {tools.map((it) => (
              <option key={it.name}>{it.name}</option>
            ))}
          </Select>
          <Check checked={isJson} onChange={setJson}>
            <small>Write the arguments as JSON</small>
          </Check>
          <Arguments
            key={`${tool.name} ${String(isJson)}`}
            tool={tool.name}
            fields={isJson ? AS_JSON : fieldsOf(tool.inputSchema)}
            send={send}
          />
        </>
      )}
    </div>
  );
}

interface ArgumentsProps extends Pick<Props, 'send'> {
  readonly tool: string;
  readonly fields: readonly ToolField[];
}

function Arguments({ tool, fields, send }: ArgumentsProps): ReactNode {
  const blank = JSON.stringify(fields.map(() => ''));
  const names = fields.map(({ name }) => name).join();
  const [unsent, change] = useUnsent(useFamily().familyId, `call ${tool} ${names}`, blank);
  const texts = JSON.parse(unsent.text) as string[];
  const setTexts = (next: string[]): void => change(() => ({ text: JSON.stringify(next) }));
  const close = useCloseDialog();
  const perform: Perform = (_, once) => {
    const text = `/call ${tool} ${JSON.stringify(argumentsOf(fields, texts))}`;
    return once(text, (keyed) => send({ text, ...keyed }));
  };
  const action = useAction(perform, {
    onSuccess() {
      change(() => ({ text: blank }));
      close();
    },
  });
  return (
    <ActionForm action={action} verb="Call">
      {fields.map((field, index) => (
        <Field
          key={field.name}
          label={labelOf(field)}
          hint={field.description && visible(field.description)}
        >
          <Input
            field={field}
            value={texts[index] ?? ''}
            onChange={(text) => setTexts(texts.with(index, text))}
          />
        </Field>
      ))}
    </ActionForm>
  );
}

function labelOf({ name, type, choices, isRequired }: ToolField): string {
  const notes = [type === 'json' && !choices && 'JSON', !isRequired && 'optional']
    .filter(Boolean)
    .join(', ');
  return `${visible(name ?? 'Arguments')}${notes && ` (${notes})`}`;
}

interface InputProps {
  readonly field: ToolField;
  readonly value: string;
  readonly onChange: (text: string) => void;
}

function Input({ field, value, onChange }: InputProps): ReactNode {
  const { type, choices, isRequired: required } = field;
  const input = {
    value,
    required,
    onChange: ({ target }: { target: { value: string } }) => onChange(target.value),
  };
  if (choices)
    return (
      <select {...input}>
        <option />
        {choices.map((choice) => (
          <option key={choice} value={choice}>
            {choice}
          </option>
        ))}
      </select>
    );
  if (type === 'number' || type === 'integer')
    return <input type="number" step={type === 'number' ? 'any' : 1} {...input} />;
  return (
    <textarea
      rows={1}
      autoCapitalize="off"
      spellCheck={false}
      {...input}
      required={required && type !== 'string'}
    />
  );
}
