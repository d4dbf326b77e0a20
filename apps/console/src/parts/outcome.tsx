import type { ReactNode } from 'react';
import type { Schemas } from 'throughline/client';
import { FileLink } from './files';
import { Trust } from './origin';
import { Badge, Notice } from './states';
import { Value } from './value';
import { visible } from './visible';

export const OUTCOMES = {
  succeeded: ['good', 'Succeeded'],
  failed: ['bad', 'Failed'],
  denied: ['bad', 'Denied'],
  unavailable: ['warn', 'Unavailable'],
  uncertain: ['warn', 'Uncertain'],
  cancelled: ['plain', 'Cancelled'],
} as const;

export function Outcome({ of }: { of: keyof typeof OUTCOMES }): ReactNode {
  const [tone, label] = OUTCOMES[of];
  return <Badge tone={tone}>{label}</Badge>;
}

export function Result({ of }: { of: Schemas['ToolSettledEvent']['data'] }): ReactNode {
  const { outcome, code, output, error, trust, artifact, files } = of;
  return (
    <>
      {outcome === 'uncertain' && (
        <Notice tone="warn">It may have taken effect. Check before you repeat it.</Notice>
      )}
      <div className="row small muted">
        Result {code && <code>{code}</code>}
        {trust !== 'INTERNAL_TOOL' && <Trust of={trust} />}
      </div>
      <Value of={error ?? output} />
      {files?.map((file) => (
        <FileLink key={file.id} of={file} />
      ))}
      {artifact && <FileLink of={artifact} />}
    </>
  );
}

type Judgement = Pick<Schemas['Judgement'], 'verdict' | 'layer' | 'layers'>;

const VERDICTS = { allow: 'Allowed', ask: 'Asks first', deny: 'Denied' };

export function Verdict({ of: { verdict, layer, layers } }: { of: Judgement }): ReactNode {
  const reason = layers.find((it) => it.layer === layer)?.reason;
  return (
    <>
      {VERDICTS[verdict]}
      {layer && ` (${layer})`}
      {reason && <small>{visible(reason)}</small>}
    </>
  );
}
