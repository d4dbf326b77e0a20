import type { ReactNode } from 'react';
import { Redirect, useLocation } from 'wouter';
import { useAccount } from '../account/account';
import { Choice } from '../parts/form';
import { Page } from '../parts/page';
import { Files } from './files';
import { Memory } from './memory';
import { Schedules } from './schedules';

const SECTIONS = [
  { value: 'memory', label: 'Memory', needs: 'session.read', Section: Memory },
  { value: 'files', label: 'Files', needs: 'artifact.read', Section: Files },
  { value: 'schedules', label: 'Schedules', needs: 'session.read', Section: Schedules },
];

export function Library({ id }: { id: string | undefined }): ReactNode {
  const { can, me } = useAccount();
  const [, navigate] = useLocation();
  const open = SECTIONS.filter(
    ({ value, needs }) => can(needs) && (value === 'files' || !me.shared),
  );
  const section = open.find(({ value }) => value === id);
  if (!section) return <Redirect to={`/library/${open[0]?.value ?? ''}`} replace />;
  return (
    <Page title="Library">
      <Choice
        legend="Part of the library"
        hidesLegend
        options={open}
        value={id}
        onChange={(value) => navigate(`/library/${value}`)}
      />
      <section.Section />
    </Page>
  );
}
