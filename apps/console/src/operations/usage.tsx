import { ChartColumn } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { Schemas } from 'throughline/client';
import { useAccount } from '../account/account';
import { Choice } from '../parts/form';
import { Section } from '../parts/page';
import { useList } from '../parts/queries';
import { Empty, Loaded } from '../parts/states';
import { useNow } from '../parts/time';
import { Chart } from './chart';

type Row = Schemas['Usage'];

const DAY_MS = 86_400_000;
const POLL_MS = 10_000;
const SPANS = [7, 30, 90].map((value) => ({ value, label: `${value} days` }));
const compact = (count: number): string =>
  count.toLocaleString(undefined, { notation: 'compact', maximumFractionDigits: 1 });
const money = (amount: number): string =>
  amount.toLocaleString(
    undefined,
    amount > 0 && amount < 0.1
      ? { maximumSignificantDigits: 2 }
      : { minimumFractionDigits: 2, maximumFractionDigits: 2 },
  );

const tokensOf = (row: Row): number => row.inputTokens + row.outputTokens;
const MEASURES = [
  { value: 'tokens', label: 'Tokens', of: tokensOf, format: compact },
  { value: 'cost', label: 'Cost', of: (row: Row) => row.cost, format: money },
  { value: 'requests', label: 'Requests', of: (row: Row) => row.requests, format: compact },
] as const;

export function Usage(): ReactNode {
  const { can } = useAccount();
  const [span, setSpan] = useState(30);
  const [measure, setMeasure] = useState<(typeof MEASURES)[number]>(MEASURES[0]);
  const now = useNow();
  const days = Array.from({ length: span }, (_, index) =>
    new Date(now - (span - 1 - index) * DAY_MS).toISOString().slice(0, 10),
  );
  const polled = { staleTime: 0, refetchInterval: POLL_MS };
  const byDay = useList('/v1/usage', { query: { by: 'day', from: days[0] }, ...polled });
  const byModel = useList('/v1/usage', { query: { by: 'model', from: days[0] }, ...polled });
  const sum = (rows: readonly Row[], of: (row: Row) => number): number =>
    rows.reduce((total, row) => total + of(row), 0);
  const bars = days.map((day) => {
    const rows = byDay.data?.filter((row) => row.day === day) ?? [];
    return { day, value: sum(rows, measure.of) };
  });

  return (
    <Section title={can('admin', 'auditor') ? 'Usage of this server' : 'Your usage'}>
      <div className="pair">
        <Choice
          legend="Measure"
          hidesLegend
          options={MEASURES}
          value={measure.value}
          onChange={(value) => setMeasure(MEASURES.find((it) => it.value === value) ?? measure)}
        />
        <Choice legend="Span" hidesLegend options={SPANS} value={span} onChange={setSpan} />
      </div>
      <Loaded query={byDay}>
        {(rows) =>
          rows.length === 0 ? (
            <Empty title="No model has been used" Icon={ChartColumn}>
              Tokens and cost appear here by day.
            </Empty>
          ) : (
            <>
              <dl className="totals">
                {MEASURES.map(({ label, of, format }) => (
                  <div key={label}>
                    <dt className="small">{label}</dt>
                    <dd>{format(sum(rows, of))}</dd>
                  </div>
                ))}
              </dl>
              <Chart title={`${measure.label} by day`} format={measure.format} bars={bars} />
              <Loaded query={byModel}>{(models) => <Models rows={models} />}</Loaded>
              <small>
                Days are in UTC. Cost follows the prices in the configuration, and is zero for a
                model that has none.
              </small>
            </>
          )
        }
      </Loaded>
    </Section>
  );
}

function Models({ rows }: { rows: readonly Row[] }): ReactNode {
  return (
    <table className="figures">
      <thead>
        <tr>
          <th>Model</th>
          {MEASURES.map(({ label }) => (
            <th key={label}>{label}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr key={row.model}>
            <td>{row.model ?? 'An outside agent'}</td>
            {MEASURES.map(({ label, of, format }) => (
              <td key={label}>{format(of(row))}</td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
