import { useQuery } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { useAccount } from '../../account/account';
import { forgetUnsentOf, useFamiliesWithUnsent } from './unsent';

/** Discards what was typed in a conversation once any device has deleted it. */
export function UnsentSweeper(): ReactNode {
  return useFamiliesWithUnsent().map((id) => <Watcher key={id} familyId={id} />);
}

/** Watches one session of the family at a time, so that other sessions' changes cost no request. */
function Watcher({ familyId }: { familyId: string }): ReactNode {
  const { client } = useAccount();
  const [watched, setWatched] = useState(familyId);
  useQuery({
    queryKey: ['session', watched, 'is left'],
    async queryFn() {
      const [member] = await client.list('/v1/sessions', { query: { familyId }, limit: 1 });
      if (member) setWatched(member.id);
      else forgetUnsentOf(familyId);
      return null;
    },
  });
  return null;
}
