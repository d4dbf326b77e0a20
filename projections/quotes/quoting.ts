/**
 * Returns a `with` clause, whose `quoting` has the ids that `sessions` selects, and those of the
 * sessions above them. A parent holds its child's answer, and so whatever that repeats.
 */
export function quotingFrom(sessions: string): string {
  return `with recursive quoting (id) as (
    ${sessions}
    union
    -- The second part of a run's id is its session's id.
    select parent.id
    from quoting
    join throughline.sessions child using (id)
    join throughline.sessions parent on parent.id = split_part(child.parent_run_id, '_', 2)
  )`;
}
