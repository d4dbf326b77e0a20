import { ChevronLeft } from 'lucide-react';
import { useEffect, useRef, type PropsWithChildren, type ReactNode } from 'react';
import { Link } from 'wouter';

interface HeaderProps {
  readonly title: string;
  readonly subtitle?: ReactNode;
  readonly back?: string;
  readonly actions?: ReactNode;
}

export function PageHeader({ title, subtitle, back, actions }: HeaderProps): ReactNode {
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => {
    document.title = `${title} · Throughline`;
    return () => {
      document.title = 'Throughline';
    };
  }, [title]);
  // The link that led here may be gone, which would lose the keyboard focus.
  useEffect(() => {
    if (document.activeElement === document.body) heading.current?.focus();
  }, []);
  return (
    <header className="row page-header">
      {back && (
        <Link href={back} className="button icon back" aria-label="Back">
          <ChevronLeft />
        </Link>
      )}
      <div className="grow">
        <h1 ref={heading} tabIndex={-1} className="clipped">
          {title}
        </h1>
        {subtitle && <div className="row small muted">{subtitle}</div>}
      </div>
      {actions}
    </header>
  );
}

type PageProps = PropsWithChildren<HeaderProps & { isWide?: boolean }>;

export function Page({ children, isWide, ...header }: PageProps): ReactNode {
  return (
    <div className="page">
      <PageHeader {...header} />
      <div className="scroller" tabIndex={0} role="region" aria-label={header.title}>
        <div className={isWide ? 'column wide' : 'column'}>{children}</div>
      </div>
    </div>
  );
}

type Titled = PropsWithChildren<{ title: string }>;

export function CenteredPage({ title, children }: Titled): ReactNode {
  return (
    <main className="centered-page">
      <div className="card stack">
        <img src="icon.svg" alt="" />
        <h1>{title}</h1>
        {children}
      </div>
    </main>
  );
}

export function Section({ title, actions, children }: Titled & { actions?: ReactNode }): ReactNode {
  return (
    <section className="card stack">
      <div className="row">
        <h2 className="grow">{title}</h2>
        {actions}
      </div>
      {children}
    </section>
  );
}

export function Facts({ of }: { of: Readonly<Record<string, ReactNode>> }): ReactNode {
  return (
    <dl className="facts">
      {Object.entries(of).map(
        ([term, value]) =>
          (value === 0 || Boolean(value)) && (
            <div key={term}>
              <dt>{term}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

type SplitProps = PropsWithChildren<{ list: ReactNode; isChosen: boolean }>;

/** A narrow screen shows only the chosen detail, or the list if none is chosen. */
export function Split({ list, isChosen, children }: SplitProps): ReactNode {
  return (
    <div className={isChosen ? 'split chosen' : 'split'}>
      <div className="master">{list}</div>
      <div className="detail">{children}</div>
    </div>
  );
}

type EntryProps = PropsWithChildren<{ href: string; isCurrent?: boolean }>;

export function Entry({ href, isCurrent, children }: EntryProps): ReactNode {
  return (
    <li>
      <Link href={href} className="row entry" aria-current={isCurrent ? 'page' : undefined}>
        {children}
      </Link>
    </li>
  );
}
