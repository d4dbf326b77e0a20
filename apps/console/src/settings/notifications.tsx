import { useMutation, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { Schemas } from 'throughline/client';
import { useAccount } from '../account/account';
import { useAction } from '../parts/actions';
import { ActionButton, Check, toggled } from '../parts/form';
import { Section } from '../parts/page';
import { Loaded, Notice, Problem } from '../parts/states';
import { readSettings, turnOff, turnOn, whyUnavailable } from './web-push';

type Kind = Schemas['Push']['mutedKinds'][number];

const KINDS: [Kind, string][] = [
  ['approval', 'An approval is waiting'],
  ['question', 'The agent asks a question'],
  ['hand_off', 'A call waits for a device'],
  ['run_failed', 'A run has failed'],
  ['run_finished', 'A run has finished, and nobody was watching'],
  ['note', 'A program has left me a note'],
  ['late_result', 'A device answers after its call has ended'],
  ['schedule_paused', 'A schedule is paused because its creator is gone'],
  ['schedule_skipped', 'A schedule begins to skip its runs'],
];

export function Notifications(): ReactNode {
  const { client, deviceId: id } = useAccount();
  const push = useQuery({
    queryKey: ['device', id, 'push'],
    queryFn: () => readSettings(client, id),
    staleTime: 0,
  });
  const onSettled = (): Promise<unknown> => push.refetch();
  const switching = useMutation({ mutationFn: (work: Promise<void>) => work, onSettled });
  const muting = useMutation({
    mutationFn: (kinds: Kind[]) =>
      client.request('put', '/v1/devices/{id}/mutes', { id, body: { kinds } }),
    onSettled,
  });
  const isOn = push.data?.isOn ?? false;
  const toggle = push.data && !whyUnavailable() && (
    <button
      className={isOn ? undefined : 'primary'}
      disabled={switching.isPending}
      onClick={() => switching.mutate((isOn ? turnOff : turnOn)(client, id))}
    >
      {isOn ? 'Turn off' : 'Turn on'}
    </button>
  );
  return (
    <Section title="Notifications" actions={toggle}>
      <Problem error={switching.error ?? muting.error} />
      <Loaded query={push}>
        {({ mutedKinds }) => {
          if (!isOn)
            return (
              <p>
                {whyUnavailable() ??
                  'Get notified of approvals and questions while the console is closed. A notification contains none of your text.'}
              </p>
            );
          const muted = muting.isPending ? muting.variables : mutedKinds;
          return (
            <>
              <fieldset>
                <legend className="visually-hidden">Notify me when</legend>
                {KINDS.map(([kind, label]) => (
                  <Check
                    key={kind}
                    checked={!muted.includes(kind)}
                    onChange={(isWanted) => muting.mutate(toggled(muted, kind, !isWanted))}
                  >
                    {label}
                  </Check>
                ))}
              </fieldset>
              <TestDelivery />
            </>
          );
        }}
      </Loaded>
    </Section>
  );
}

function TestDelivery(): ReactNode {
  const { client, deviceId: id } = useAccount();
  const test = useAction(() => client.request('post', '/v1/devices/{id}/push/test', { id }));
  const wanted = test.data?.notificationId;
  const { data: delivery } = useQuery({
    queryKey: ['delivery', wanted],
    async queryFn() {
      const newest = await client.list('/v1/devices/{id}/deliveries', { id, limit: 20 });
      return newest.find(({ notificationId }) => notificationId === wanted) ?? null;
    },
    enabled: wanted !== undefined,
    refetchInterval: ({ state }) => (state.data?.status ?? 'retrying') === 'retrying' && 1000,
  });
  return (
    <>
      <Problem error={test.error} />
      {delivery && (
        <div role="status">
          {delivery.status === 'delivered' ? (
            <Notice tone="good">The push service accepted the test.</Notice>
          ) : (
            <Notice tone="warn">Not delivered: {delivery.detail}</Notice>
          )}
        </div>
      )}
      <div className="actions">
        <ActionButton action={test}>Send a test</ActionButton>
      </div>
    </>
  );
}
