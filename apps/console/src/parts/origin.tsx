import './origin.css';
import {
  CalendarClock,
  Globe,
  Hash,
  Info,
  KeyRound,
  Laptop,
  Mail,
  MessageCircle,
  Monitor,
  Send,
  Smartphone,
  SquareTerminal,
  type LucideIcon,
} from 'lucide-react';
import { useId, type PropsWithChildren, type ReactNode } from 'react';
import type { Schemas } from 'throughline/client';
import { useAccount } from '../account/account';
import { useGet } from './queries';
import { Badge } from './states';
import { visible } from './visible';

type Kind = Schemas['Device']['kind'];

interface Appearance {
  readonly label: string;
  readonly Icon: LucideIcon;
}

/** Every other kind of device is a chat channel. */
export const MACHINE_KINDS: Readonly<Partial<Record<Kind, Appearance>>> = {
  mobile: { label: 'Phone', Icon: Smartphone },
  laptop: { label: 'Laptop', Icon: Laptop },
  desktop: { label: 'Desktop', Icon: Monitor },
  web: { label: 'Browser', Icon: Globe },
  cli: { label: 'Command line', Icon: SquareTerminal },
};

/** A channel needs no entry here. By default it is shown by its name, with a speech bubble. */
const CHANNEL_KINDS: Readonly<Partial<Record<Kind, Partial<Appearance>>>> = {
  telegram: { Icon: Send },
  slack: { Icon: Hash },
  email: { label: 'E-mail', Icon: Mail },
};

export function appearanceOf(kind: Kind): Appearance {
  const label = kind.charAt(0).toUpperCase() + kind.slice(1);
  return MACHINE_KINDS[kind] ?? { label, Icon: MessageCircle, ...CHANNEL_KINDS[kind] };
}

/** Shows a key, device, pairing or schedule by name, or by id if it is another principal's. */
export function Origin({ id }: { id: string }): ReactNode {
  const { deviceId } = useAccount();
  const needs = ['session.read', 'approval.read'];
  const { data, isLoading } = useGet('/v1/origins/{id}', { id, needs });
  if (!data)
    return (
      <span className="origin">{isLoading ? '…' : <code title={id}>{id.slice(0, 8)}</code>}</span>
    );
  const { label, Icon } = data.deviceKind
    ? appearanceOf(data.deviceKind)
    : { label: 'key', Icon: data.kind === 'schedule' ? CalendarClock : KeyRound };
  return (
    <span className="origin" title={id}>
      <Icon />
      <bdi>{visible(data.name)}</bdi>
      {data.kind === 'pairing' && ` on ${label}`}
      {data.deviceKind === null && ` (${data.kind})`}
      {id === deviceId && ' (this device)'}
    </span>
  );
}

export function Speaker({ of: { kind, id, via } }: { of: Schemas['Origin'] }): ReactNode {
  if (kind === 'agent') return `the agent ${id}`;
  if (kind === 'mcp') return `the MCP server ${id}`;
  return (
    <span>
      {via && (
        <>
          <bdi title={via.id}>“{visible(via.name)}”</bdi> on{' '}
        </>
      )}
      <Origin id={id} />
    </span>
  );
}

/** Until an event names a tool's device, we read where it runs from the tool's name. */
export function Place({ tool, deviceId }: { tool: string; deviceId?: string | null }): ReactNode {
  if (deviceId) return <Origin id={deviceId} />;
  const [domain, name = ''] = visible(tool).split('.');
  return domain === 'device' ? name : domain === 'mcp' ? `the MCP server ${name}` : 'the server';
}

const PRECAUTION =
  'It could hold instructions that are meant to mislead the agent. Once a conversation has such text, commands wait for your approval and tools cannot use the network, unless the policy says otherwise.';

export function Trust({ of }: { of: Schemas['Message']['trust'] }): ReactNode {
  if (of === 'USER') return <Badge>Trusted</Badge>;
  if (of === 'INTERNAL_TOOL') return <Badge>Internal</Badge>;
  return of === 'GUEST' ? (
    <Explained label="Guest">A guest wrote this. {PRECAUTION}</Explained>
  ) : (
    <Explained label="Untrusted">
      This text is not your own: it came from a tool, a file or somebody else. {PRECAUTION}
    </Explained>
  );
}

export function Taint({ of }: { of: Schemas['Message']['trust'] }): ReactNode {
  const source = of === 'GUEST' ? 'a guest' : 'a tool, a file or somebody else';
  return (
    <Explained label="Untrusted text">
      The agent has read text from {source}. {PRECAUTION} A new conversation starts without these
      limits.
    </Explained>
  );
}

/** The explanation opens at a tap, since a phone has no tooltips. */
function Explained({ label, children }: PropsWithChildren<{ label: string }>): ReactNode {
  const id = useId();
  return (
    <>
      <button type="button" className="badge explained" popoverTarget={id}>
        {label} <Info />
      </button>
      <span id={id} popover="auto" role="note" className="card explanation-of-trust">
        <strong>{label}</strong>
        {children}
      </span>
    </>
  );
}
