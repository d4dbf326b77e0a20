import { X } from 'lucide-react';
import {
  Fragment,
  createContext,
  use,
  useLayoutEffect,
  useRef,
  useState,
  type PropsWithChildren,
  type ReactNode,
} from 'react';
import { createPortal } from 'react-dom';
import { useAction, type Perform } from './actions';
import type { Draft } from './drafts';
import { ActionButton, ActionForm, Button, type ButtonProps } from './form';
import { Problem } from './states';

const CloseContext = createContext<() => void>(() => undefined);

/** Returns the function that closes the enclosing dialog. Outside a dialog, it does nothing. */
export function useCloseDialog(): () => void {
  return use(CloseContext);
}

type OpenerProps = ButtonProps & { dialog: ReactNode };

export function DialogButton({ dialog, ...button }: OpenerProps): ReactNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <CloseContext value={() => setOpen(false)}>
      <Button {...button} onClick={() => setOpen(true)} />
      {isOpen && createPortal(dialog, document.body)}
    </CloseContext>
  );
}

type Props = PropsWithChildren<{ title: string }>;

/** The browser traps the focus in the dialog, and restores it afterwards. */
export function Dialog({ title, children }: Props): ReactNode {
  const close = useCloseDialog();
  const ref = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog?.showModal();
    dialog?.querySelector<HTMLElement>('input, select, textarea')?.focus();
    return () => dialog?.close();
  }, []);
  return (
    <dialog ref={ref} aria-label={title} onClose={close}>
      <div className="row">
        <h2 className="grow">{title}</h2>
        <button className="icon" aria-label="Close" onClick={close}>
          <X />
        </button>
      </div>
      {children}
    </dialog>
  );
}

interface ActionProps<Result = unknown> extends Props {
  readonly verb: string;
  readonly perform: Perform<Result>;
  readonly disabled?: boolean;
}

export function Confirm({ title, verb, perform, disabled, children }: ActionProps): ReactNode {
  const close = useCloseDialog();
  const action = useAction(perform, { onSuccess: close });
  return (
    <Dialog title={title}>
      {children}
      <Problem error={action.error} />
      <div className="actions">
        <button onClick={close}>Cancel</button>
        <ActionButton className="danger" action={action} disabled={disabled}>
          {verb}
        </ActionButton>
      </div>
    </Dialog>
  );
}

interface FormProps<Result> extends ActionProps<Result> {
  /** After a success, this replaces the form. Without it, the dialog closes. */
  readonly outcome?: (result: Result) => ReactNode;
  /** The form's fields come from this, and it is settled after a success. */
  readonly draft?: Pick<Draft, 'isEdited' | 'idempotencyKeys' | 'discard' | 'settle'>;
  readonly otherButton?: ReactNode;
}

export function FormDialog<Result>({
  title,
  perform,
  outcome,
  draft,
  ...form
}: FormProps<Result>): ReactNode {
  const close = useCloseDialog();
  const action = useAction(
    async (client, once) => {
      const result = await perform(client, once);
      draft?.settle();
      return result;
    },
    { onSuccess: outcome ? undefined : close },
    draft,
  );
  const [isRestored, setRestored] = useState(draft?.isEdited);
  const startOver = (): void => {
    draft?.discard();
    setRestored(false);
  };
  return (
    <Dialog title={title}>
      {outcome && action.isSuccess ? (
        outcome(action.data)
      ) : (
        // The key also resets the inputs that hold their own text.
        <Fragment key={String(isRestored)}>
          {isRestored && (
            <div className="row small muted">
              <span className="grow">This is what you had entered. It is not saved yet.</span>
              <button className="quiet" onClick={startOver}>
                Start over
              </button>
            </div>
          )}
          <ActionForm action={action} {...form} />
        </Fragment>
      )}
    </Dialog>
  );
}
