import type { PropsWithChildren, ReactNode } from 'react';

/** Outlines what a search has led to, and scrolls to it. */
export function Match({ is, children }: PropsWithChildren<{ is: boolean }>): ReactNode {
  return is ? (
    <div className="match" ref={reveal}>
      {children}
    </div>
  ) : (
    children
  );
}

function reveal(element: HTMLElement | null): void {
  element?.scrollIntoView();
}
