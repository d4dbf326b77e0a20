import { changesBetween } from './row-tables';

it('shows where two long values differ', () => {
  const row = (end) => ({ id: 'a', n: 1, text: `${'x'.repeat(200)} ${end}` });
  expect(changesBetween(row('old'), row('new'))).toMatch(/^text: …x+ old" → …x+ new"$/);
});

it('shows short values whole, and a column that has gone', () => {
  expect(changesBetween({ id: 'a', n: 1, m: null }, { id: 'a', n: 12 })).toBe(
    'n: 1 → 12, m: null → (no column)',
  );
});
