import { useEffect, useRef, type ReactNode } from 'react';

export function Earlier({ onNear }: { onNear: () => void }): ReactNode {
  const button = useRef<HTMLButtonElement>(null);
  useEffect(() => {
    const root = button.current?.closest('.scroller');
    const watch = new IntersectionObserver(
      (entries) => entries.at(-1)?.isIntersecting && onNear(),
      { root, rootMargin: '100%' },
    );
    if (button.current) watch.observe(button.current);
    return () => watch.disconnect();
  }, [onNear]);
  return (
    <button ref={button} className="quiet earlier" onClick={onNear}>
      Show earlier messages
    </button>
  );
}
