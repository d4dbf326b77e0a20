import type { UseInfiniteQueryResult, UseQueryResult } from '@tanstack/react-query';
import { LoaderCircle, X, type LucideIcon } from 'lucide-react';
import type { PropsWithChildren, ReactNode } from 'react';
import { Unreachable, isTransient } from 'throughline/client';

type ToneProps = PropsWithChildren<{ tone?: 'plain' | 'good' | 'warn' | 'bad' }>;

export function Badge({ tone = 'plain', children }: ToneProps): ReactNode {
  return <span className={`badge ${tone}`}>{children}</span>;
}

export function Notice({ tone = 'plain', children }: ToneProps): ReactNode {
  return <div className={`notice ${tone}`}>{children}</div>;
}

/** The shell lays these over the screen, so that they move no button. Each stays until it is dismissed. */
export function Toast({
  tone = 'plain',
  onDismiss,
  children,
}: ToneProps & { onDismiss: () => void }): ReactNode {
  return (
    <div className={`notice row toast ${tone}`} role="alert">
      <div className="grow stack">{children}</div>
      <button className="icon" aria-label="Dismiss" onClick={onDismiss}>
        <X />
      </button>
    </div>
  );
}

export function Spinner(): ReactNode {
  return <LoaderCircle className="spinner" />;
}

export function Loading(): ReactNode {
  return (
    <p className="row loading" role="status">
      <Spinner /> Loading…
    </p>
  );
}

type EmptyProps = PropsWithChildren<{ title: string; Icon?: LucideIcon }>;

export function Empty({ title, Icon, children }: EmptyProps): ReactNode {
  return (
    <div className="empty">
      {Icon && <Icon />}
      <h2>{title}</h2>
      {children && <p>{children}</p>}
    </div>
  );
}

export function explanationOf(error: Error): string {
  return error instanceof Unreachable ? 'The server did not answer.' : error.message;
}

export function Problem({ error, retry }: { error: Error | null; retry?: () => void }): ReactNode {
  if (!error) return null;
  return (
    <div className="notice bad row" role="alert">
      <span className="grow">{explanationOf(error)}</span>
      {retry && (
        <button type="button" onClick={retry}>
          Try again
        </button>
      )}
    </div>
  );
}

interface LoadedProps<Data> {
  readonly query: Pick<UseQueryResult<Data>, 'data' | 'error'> & { refetch: () => unknown };
  readonly children: (data: Data) => ReactNode;
}

/** Loaded data stays in view while the server is unreachable, but a refusal removes it. */
export function Loaded<Data>({ query, children }: LoadedProps<Data>): ReactNode {
  const { data, error, refetch } = query;
  if (data !== undefined && (!error || isTransient(error))) return children(data);
  return error ? <Problem error={error} retry={() => void refetch()} /> : <Loading />;
}

interface ListProps<Item> {
  readonly query: UseQueryResult<readonly Item[]> | UseInfiniteQueryResult<readonly Item[]>;
  /** If this is set, the items are wrapped in a `ul` of this class. */
  readonly className?: string;
  readonly empty?: ReactNode;
  readonly children: (item: Item, index: number) => ReactNode;
}

export function List<Item>({ query, className, empty, children }: ListProps<Item>): ReactNode {
  return (
    <>
      <Loaded query={query}>
        {(items) => {
          if (items.length === 0) return empty;
          const shown = items.map(children);
          return className ? <ul className={className}>{shown}</ul> : shown;
        }}
      </Loaded>
      {'hasNextPage' in query && query.hasNextPage && (
        <button
          className="quiet"
          disabled={query.isFetchingNextPage}
          onClick={() => void query.fetchNextPage()}
        >
          Show older
        </button>
      )}
    </>
  );
}
