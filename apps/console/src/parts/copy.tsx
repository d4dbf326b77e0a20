import { Check, Copy } from 'lucide-react';
import { useState, type ReactNode } from 'react';

/** Shows text with a copy button. Without TLS there is no clipboard, so a click selects the text. */
export function Copyable({ text, label }: { text: string; label: string }): ReactNode {
  const [copied, setCopied] = useState('');
  const copy = (): void =>
    void navigator.clipboard.writeText(text).then(
      () => setCopied(text),
      () => undefined,
    );
  return (
    <div className="row copyable">
      <code>{text}</code>
      {isSecureContext && (
        <button
          type="button"
          className="icon"
          aria-label={copied === text ? 'Copied' : `Copy the ${label}`}
          onClick={copy}
        >
          {copied === text ? <Check /> : <Copy />}
        </button>
      )}
    </div>
  );
}
