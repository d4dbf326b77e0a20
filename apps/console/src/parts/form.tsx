import type { ComponentProps, PropsWithChildren, ReactNode } from 'react';
import { useAccount } from '../account/account';
import type { Action } from './actions';
import { Problem } from './states';

type FormProps = PropsWithChildren<{ onSubmit: () => void }>;

export function Form({ onSubmit, children }: FormProps): ReactNode {
  return (
    <form
      className="stack"
      onSubmit={(event) => {
        event.preventDefault();
        // React would otherwise also submit a form around the button that opened this dialog.
        event.stopPropagation();
        onSubmit();
      }}
    >
      {children}
    </form>
  );
}

interface ActionFormProps extends PropsWithChildren {
  readonly action: Action;
  readonly verb: string;
  readonly disabled?: boolean;
  readonly otherButton?: ReactNode;
}

export function ActionForm({
  action,
  verb,
  disabled,
  otherButton,
  children,
}: ActionFormProps): ReactNode {
  return (
    <Form onSubmit={() => action.mutate(undefined)}>
      {children}
      <Problem error={action.error} />
      <div className="actions">
        {otherButton}
        <button className="primary" disabled={action.isPending || disabled}>
          {verb}
        </button>
      </div>
    </Form>
  );
}

export interface ButtonProps extends ComponentProps<'button'> {
  /** The button is shown only on a device that holds this scope or role. */
  readonly needs?: string;
}

export function Button({ needs, ...button }: ButtonProps): ReactNode {
  const { can } = useAccount();
  return (!needs || can(needs)) && <button type="button" {...button} />;
}

export function ActionButton({ action, ...button }: ButtonProps & { action: Action }): ReactNode {
  const disabled = action.isPending || button.disabled;
  return <Button {...button} disabled={disabled} onClick={() => action.mutate(undefined)} />;
}

type FieldProps = PropsWithChildren<{ label: ReactNode; hint?: ReactNode }>;

export function Field({ label, hint, children }: FieldProps): ReactNode {
  return (
    <div className="field">
      <label>
        <span>{label}</span>
        {children}
      </label>
      {hint && <small>{hint}</small>}
    </div>
  );
}

interface Controlled<Value> {
  readonly value: Value | undefined;
  readonly onChange: (value: Value) => void;
}

type TextFieldProps = FieldProps & Controlled<string> & Omit<ComponentProps<'input'>, 'onChange'>;

export function TextField({ label, hint, onChange, ...input }: TextFieldProps): ReactNode {
  return (
    <Field label={label} hint={hint}>
      <input {...input} onChange={({ target }) => onChange(target.value)} />
    </Field>
  );
}

export function Select<Value extends string>(props: FieldProps & Controlled<Value>): ReactNode {
  const { label, hint, onChange, ...select } = props;
  return (
    <Field label={label} hint={hint}>
      <select {...select} onChange={({ target }) => onChange(target.value as Value)} />
    </Field>
  );
}

interface CheckProps extends PropsWithChildren {
  readonly checked: boolean;
  readonly onChange: (checked: boolean) => void;
  readonly disabled?: boolean;
}

export function Check({ onChange, children, ...input }: CheckProps): ReactNode {
  return (
    <label className="check">
      <input type="checkbox" {...input} onChange={({ target }) => onChange(target.checked)} />
      <span>{children}</span>
    </label>
  );
}

export function toggled<Item>(items: readonly Item[], item: Item, isIn: boolean): Item[] {
  return [...items.filter((it) => it !== item), ...(isIn ? [item] : [])];
}

interface ChoiceProps<Value> extends Controlled<Value> {
  readonly legend: string;
  readonly options: readonly { value: Value; label: string; hint?: string }[];
  readonly hidesLegend?: boolean;
}

export function Choice<Value extends string | number>(props: ChoiceProps<Value>): ReactNode {
  const { legend, options, value, onChange, hidesLegend } = props;
  const hint = options.find((option) => option.value === value)?.hint;
  return (
    <fieldset className="field">
      <legend className={hidesLegend ? 'visually-hidden' : undefined}>{legend}</legend>
      <div className="choice">
        {options.map((option) => (
          <label key={option.value}>
            <input
              type="radio"
              name={legend}
              checked={option.value === value}
              onChange={() => onChange(option.value)}
            />
            {option.label}
          </label>
        ))}
      </div>
      {hint && <small>{hint}</small>}
    </fieldset>
  );
}
