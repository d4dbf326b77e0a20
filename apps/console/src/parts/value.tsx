import { useLayoutEffect, useRef, useState, type ReactNode } from 'react';
import { Dialog, DialogButton } from './dialog';
import { counted, visible } from './visible';

const EXCERPT_LENGTH = 2000;
const MAX_FIELDS = 100;
const LONG_FIELD = 200;
const LINE_LENGTH = 40;

interface Props {
  readonly of: unknown;
  /** Set this for a value that somebody must approve, so that it is never shortened. */
  readonly isWhole?: boolean;
}

export function Value({ of, isWhole }: Props): ReactNode {
  return isWhole ? <WholeValue of={of} /> : <Fields of={of} />;
}

/** A long value scrolls in a box, so that the buttons below stay in reach, and says that there is more. */
function WholeValue({ of }: Props): ReactNode {
  const box = useRef<HTMLDivElement>(null);
  const [isCut, setCut] = useState(false);
  useLayoutEffect(() => {
    const element = box.current;
    if (!element) return undefined;
    const measure = (): void => setCut(element.scrollHeight > element.clientHeight);
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    measure();
    return () => observer.disconnect();
  }, []);
  const region = { role: 'region', 'aria-label': 'The whole call', tabIndex: 0 };
  const fields = <Fields of={of} isWhole />;
  const dialog = (
    <Dialog title="The whole call">
      <div className="whole-value" {...region}>
        {fields}
      </div>
    </Dialog>
  );
  return (
    <div>
      <div ref={box} className={isCut ? 'whole-value cut' : 'whole-value'} {...(isCut && region)}>
        {fields}
      </div>
      {isCut && (
        <div className="notice warn row remainder">
          <span className="grow">Only a part is in view.</span>
          <DialogButton className="quiet" dialog={dialog}>
            Read it all
          </DialogButton>
        </div>
      )}
    </div>
  );
}

function Fields({ of, isWhole }: Props): ReactNode {
  const fields: [string, unknown][] =
    typeof of === 'object' && of && !Array.isArray(of) ? Object.entries(of) : [];
  if (fields.length === 0 || fields.length > MAX_FIELDS)
    return (
      <div className="value">
        <Text of={of} isWhole={isWhole} />
      </div>
    );
  // Long fields come last, so that a file's content cannot push its path out of view.
  if (isWhole) fields.sort(([, one], [, other]) => bulkOf(one) - bulkOf(other));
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

/** All short values count alike, and so keep their order. */
function bulkOf(value: unknown): number {
  const json = JSON.stringify(value ?? null);
  const lineBreaks = json.split('\\n').length - 1;
  return Math.max(json.length + lineBreaks * LINE_LENGTH, LONG_FIELD);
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
