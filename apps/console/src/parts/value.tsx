import { useState, type ReactNode } from 'react';
import { counted, visible } from './visible';

const EXCERPT_LENGTH = 2000;
const MAX_FIELDS = 100;

interface Props {
  readonly of: unknown;
  /** Set this for a value that somebody must approve, so that it is never shortened. */
  readonly isWhole?: boolean;
}

export function Value({ of, isWhole }: Props): ReactNode {
  const fields: [string, unknown][] =
    typeof of === 'object' && of && !Array.isArray(of) ? Object.entries(of) : [];
  if (fields.length === 0 || fields.length > MAX_FIELDS)
    return (
      <div className="value">
        <Text of={of} isWhole={isWhole} />
      </div>
    );
  return (
    <dl className="value">
      {fields.map(([name, value]) => (
        <div key={name}>
          <dt>{visible(JSON.stringify(name).slice(1, -1))}</dt>
          <dd>
            <Text of={value} isWhole={isWhole} />
          </dd>
        </div>
      ))}
    </dl>
  );
}

function Text({ of, isWhole = false }: Props): ReactNode {
  const [isOpen, setOpen] = useState(isWhole);
  // Text that could pass for another value keeps its quotes.
  const isText =
    typeof of === 'string' &&
    !/^\s*($|(".*"|\[.*\]|\{.*\}|true|false|null|[-\d.e+]+)\s*$)/.test(of);
  const text = isText ? of : JSON.stringify(of ?? null, null, 2);
  const rest = isOpen ? 0 : text.length - EXCERPT_LENGTH;
  return (
    <>
      <pre className={isText ? undefined : 'json'}>
        {visible(rest > 0 ? text.slice(0, EXCERPT_LENGTH) : text)}
      </pre>
      {rest > 0 && (
        <button className="quiet" onClick={() => setOpen(true)}>
          Show {counted(rest, 'more character')}
        </button>
      )}
    </>
  );
}
