import './shell.css';
import {
  Activity,
  LibraryBig,
  MessagesSquare,
  MonitorSmartphone,
  ScrollText,
  Settings,
  ShieldCheck,
} from 'lucide-react';
import { useEffect, useRef, type ReactNode } from 'react';
import { Link, Redirect, Route, Router, Switch, useLocation } from 'wouter';
import { useHashLocation } from 'wouter/use-hash-location';
import { useAccount } from '../account/account';
import { useLive } from '../account/live';
import { Approvals } from '../approvals/inbox';
import { OvertakenDecisions } from '../approvals/overtaken';
import { useNotices, usePendingApprovals } from '../approvals/queries';
import { Audit } from '../audit/audit';
import { Conversations } from '../conversations/conversations';
import { Devices } from '../devices/devices';
import { Library } from '../library/library';
import { Operations } from '../operations/operations';
import { dismissLateFailure, useLateFailures } from '../parts/late-failures';
import { Page } from '../parts/page';
import { Empty, Toast, explanationOf } from '../parts/states';
import { ThisBrowser } from '../settings/this-browser';

/** A device may open a screen if it holds any of its `needs`. */
const SCREENS = [
  {
    path: '/sessions',
    title: 'Conversations',
    Icon: MessagesSquare,
    needs: ['session.read'],
    Screen: Conversations,
  },
  {
    path: '/approvals',
    title: 'Approvals',
    Icon: ShieldCheck,
    needs: ['approval.read'],
    Screen: Approvals,
  },
  {
    path: '/library',
    title: 'Library',
    Icon: LibraryBig,
    needs: ['session.read', 'artifact.read'],
    Screen: Library,
  },
  {
    path: '/devices',
    title: 'Devices',
    Icon: MonitorSmartphone,
    needs: ['session.read'],
    Screen: Devices,
  },
  { path: '/audit', title: 'Audit', Icon: ScrollText, needs: ['auditor'], Screen: Audit },
  {
    path: '/operations',
    title: 'Operations',
    Icon: Activity,
    needs: ['admin', 'auditor', 'run.read'],
    Screen: Operations,
  },
  { path: '/settings', title: 'Settings', Icon: Settings, Screen: ThisBrowser },
];

export function Shell(): ReactNode {
  const { can, me } = useAccount();
  // In the library, a shared device sees only its own files.
  const isPersonal = (path: string): boolean =>
    path === '/operations' || (path === '/library' && !can('artifact.read'));
  const isConnected = useLive();
  // A device that has just been marked as shared must not go on showing what it had loaded.
  const wasShared = useRef(me.shared);
  useEffect(() => {
    if (me.shared !== wasShared.current) location.reload();
  }, [me.shared]);
  const main = useRef<HTMLElement>(null);
  const allowed = SCREENS.filter(
    ({ path, needs }) => (!needs || can(...needs)) && !(me.shared && isPersonal(path)),
  );
  return (
    <Router hook={useHashLocation}>
      <div className="shell">
        <button className="skip" onClick={() => main.current?.focus()}>
          Skip to the content
        </button>
        <Navigation screens={allowed} />
        <main ref={main} tabIndex={-1}>
          <div role="status">
            {!isConnected && <p className="banner">The server is out of reach. Reconnecting…</p>}
          </div>
          <Switch>
            {SCREENS.map((screen) => (
              <Route<{ id?: string }> key={screen.path} path={`${screen.path}/:id?`}>
                {({ id }) =>
                  allowed.includes(screen) ? <screen.Screen id={id} /> : <NoAccess {...screen} />
                }
              </Route>
            ))}
            <Redirect to={allowed[0]?.path ?? '/'} replace />
          </Switch>
        </main>
        <Toasts />
      </div>
    </Router>
  );
}

function Navigation({ screens }: { screens: typeof SCREENS }): ReactNode {
  const [location] = useLocation();
  const waiting = (usePendingApprovals().data?.length ?? 0) + useNotices('question').length;
  return (
    <nav className="navigation" aria-label="Screens">
      <div className="row brand">
        <img src="icon.svg" alt="" /> Throughline
      </div>
      {screens.map(({ path, title, Icon }) => (
        <Link key={path} href={path} aria-current={location.startsWith(path) ? 'page' : undefined}>
          <Icon />
          {title}
          {path === '/approvals' && waiting > 0 && (
            <span className="count">
              {waiting}
              <span className="visually-hidden"> waiting</span>
            </span>
          )}
        </Link>
      ))}
    </nav>
  );
}

function Toasts(): ReactNode {
  return (
    <div className="stack toasts">
      <OvertakenDecisions />
      {useLateFailures().map((error, n) => (
        <Toast key={n} tone="bad" onDismiss={() => dismissLateFailure(error)}>
          <p>A request of yours failed. {explanationOf(error)}</p>
        </Toast>
      ))}
    </div>
  );
}

function NoAccess({ title, needs = [] }: (typeof SCREENS)[number]): ReactNode {
  const { me } = useAccount();
  return (
    <Page title={title}>
      <Empty title="This device has no access">
        {me.shared ? 'It is a shared device.' : `It needs ${needs.join(' or ')}.`}
      </Empty>
    </Page>
  );
}
