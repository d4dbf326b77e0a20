import { ChevronLeft, ChevronRight } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Schemas } from 'throughline/client';
import { useLocation } from 'wouter';
import { useVersions } from './queries';

/** Each retry and each edit has made a version of the conversation. */
export function Versions({ session }: { session: Schemas['Session'] }): ReactNode {
  const [, navigate] = useLocation();
  const ids = (useVersions(session.familyId).data ?? []).map(({ id }) => id).reverse();
  const place = ids.indexOf(session.id);
  if (ids.length < 2 || place < 0) return null;
  const step = (id: string | undefined, label: string, icon: ReactNode): ReactNode => (
    <button
      className="icon slight"
      aria-label={label}
      disabled={!id}
      onClick={() => id && navigate(`/sessions/${id}`, { replace: true })}
    >
      {icon}
    </button>
  );
  return (
    <div className="row small muted versions">
      {step(ids[place - 1], 'Previous version', <ChevronLeft />)}
      Version {place + 1} of {ids.length}
      {step(ids[place + 1], 'Next version', <ChevronRight />)}
    </div>
  );
}
