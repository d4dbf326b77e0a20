import { Check, Copy } from 'lucide-react';
import { Suspense, lazy, memo, useEffect, useState, type ReactNode } from 'react';

const MAX_HIGHLIGHTED_LENGTH = 30_000;
const CONFIRMATION_MS = 2000;

interface Props {
  readonly text: string;
  readonly language: string;
}

// The script is missing without a network, and after an upgrade. The code then stays plain.
const Highlighted = lazy(() =>
  import('./highlighter').catch(() => ({ default: ({ text }: Props): ReactNode => text })),
);

export const Code = memo(function Code({ text, language }: Props): ReactNode {
  return (
    <div className="code" dir="ltr">
      <div className="row">
        <small className="grow clipped">{language}</small>
        <CopyButton label="Copy the code" text={text} />
      </div>
      <pre tabIndex={0}>
        {language && text.length <= MAX_HIGHLIGHTED_LENGTH ? (
          <Suspense fallback={text}>
            <Highlighted text={text} language={language} />
          </Suspense>
        ) : (
          text
        )}
      </pre>
    </div>
  );
});

/** A page that is served without TLS has no clipboard. */
export function CopyButton({ label, text }: { label: string; text: string }): ReactNode {
  const [isCopied, setCopied] = useState(false);
  useEffect(() => {
    if (!isCopied) return undefined;
    const timer = setTimeout(() => setCopied(false), CONFIRMATION_MS);
    return () => clearTimeout(timer);
  }, [isCopied]);
  if (!isSecureContext) return null;
  const copy = (): void =>
    void navigator.clipboard.writeText(text).then(
      () => setCopied(true),
      () => undefined,
    );
  const name = isCopied ? 'Copied' : label;
  return (
    <button type="button" className="icon slight" aria-label={name} title={name} onClick={copy}>
      {isCopied ? <Check /> : <Copy />}
    </button>
  );
}
