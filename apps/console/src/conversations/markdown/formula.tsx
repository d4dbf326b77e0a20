import { Suspense, lazy, type ReactNode } from 'react';
import type { FormulaProps } from './typesetter';

function Source({ tex }: FormulaProps): ReactNode {
  return <code>{tex}</code>;
}

// The script is missing without a network, and after an upgrade. We then show the source.
const Typeset = lazy(() => import('./typesetter').catch(() => ({ default: Source })));

export function Formula(props: FormulaProps): ReactNode {
  return (
    <span
      className={props.isBlock ? 'formula block' : 'formula'}
      tabIndex={props.isBlock ? 0 : undefined}
    >
      <Suspense fallback={<Source {...props} />}>
        <Typeset {...props} />
      </Suspense>
    </span>
  );
}
