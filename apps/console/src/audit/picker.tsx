import { keepPreviousData } from '@tanstack/react-query';
import { Search } from 'lucide-react';
import { useDeferredValue, useState, type ReactNode } from 'react';
import { Dialog, DialogButton, useCloseDialog } from '../parts/dialog';
import { TextField } from '../parts/form';
import { usePages } from '../parts/queries';
import { Badge, List } from '../parts/states';
import { Party, useName } from './names';

interface Props {
  readonly label: string;
  /** Commas separate the kinds of thing that can be chosen. */
  readonly kinds: string;
  readonly value: string | undefined;
  readonly onChange: (id: string | undefined) => void;
}

/** Chooses one of any number of things by its name, of whichever principal. */
export function Picker(props: Props): ReactNode {
  const { label, value } = props;
  const name = useName({ kind: 'id', id: value ?? '' });
  const shown = value ? name : 'All';
  return (
    <div className="field picker">
      <span aria-hidden>{label}</span>
      <DialogButton aria-label={`${label}: ${shown}`} dialog={<Choices {...props} />}>
        <bdi className="grow clipped">{shown}</bdi> <Search />
      </DialogButton>
    </div>
  );
}

function Choices({ label, kinds, onChange }: Props): ReactNode {
  const close = useCloseDialog();
  const [typed, setTyped] = useState('');
  const query = useDeferredValue(typed.trim()) || undefined;
  const found = usePages('/v1/audit/names', {
    query: { kind: kinds, query, limit: 10 },
    placeholderData: keepPreviousData,
    staleTime: 0,
  });
  const choose = (id: string | undefined): void => {
    onChange(id);
    close();
  };
  return (
    <Dialog title={label}>
      <TextField type="search" label="Name" maxLength={200} value={typed} onChange={setTyped} />
      <button onClick={() => choose(undefined)}>All</button>
      <List
        query={found}
        className="entries"
        empty={<p className="muted">Nothing has that name.</p>}
      >
        {(it) => (
          <li key={it.id}>
            <button className="row entry" onClick={() => choose(it.id)}>
              <span className="grow clipped">
                <Party of={it} />
              </span>
              {it.revoked && <Badge>Revoked</Badge>}
              <small>
                {it.kind} {it.id.slice(0, 8)}
              </small>
            </button>
          </li>
        )}
      </List>
    </Dialog>
  );
}
