import { useEffect, useRef, type ReactNode } from 'react';
import type { Schemas } from 'throughline/client';
import { Dialog } from '../parts/dialog';
import { useGet } from '../parts/queries';
import { Loaded } from '../parts/states';
import { visible } from '../parts/visible';
import './document.css';

type Item = Schemas['Memory'] | Schemas['Passage'];

/** Shows the whole of a document. If a search found it, it opens at that passage. */
export function Document({ item }: { item: Item }): ReactNode {
  const whole = useGet('/v1/memories/{id}', { id: item.id });
  return (
    <Dialog title={visible(item.title ?? '')}>
      <Loaded query={whole}>
        {({ text }) => <Text whole={text} passage={'line' in item ? item : undefined} />}
      </Loaded>
    </Dialog>
  );
}

function Text({ whole, passage }: { whole: string; passage?: Schemas['Passage'] }): ReactNode {
  const mark = useRef<HTMLElement>(null);
  useEffect(() => {
    mark.current?.scrollIntoView({ block: 'center' });
  }, []);
  const lines = whole.split(/\r\n?|\n/);
  const text = lines.join('\n');
  const above = lines.slice(0, (passage?.line ?? 1) - 1).join('\n');
  const start = passage ? text.indexOf(passage.text, above.length) : 0;
  return (
    <div className="document verbatim" role="region" aria-label="Text" tabIndex={0} dir="auto">
      {text.slice(0, start)}
      {passage && <mark ref={mark}>{passage.text}</mark>}
      {text.slice(start + (passage?.text.length ?? 0))}
    </div>
  );
}
