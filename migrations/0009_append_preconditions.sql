-- An append can depend on the revisions of other streams, such as those that hold a grant.
drop function throughline.append_events;

-- Stores several appends, each to a different stream, in one transaction. The arrays before `writer`
-- have one element per event, and those after it one per precondition. An append is left out, and
-- does not disturb the others, unless its own stream and those of its preconditions end at their
-- expected revisions (null: the stream must not exist).
create function throughline.append_events(
  expected_revisions integer[],
  streams            text[],
  revisions          integer[],
  ids                uuid[],
  types              text[],
  schema_versions    integer[],
  ats                text[],
  principal_ids      text[],
  actors             json[],
  correlation_ids    text[],
  causation_ids      text[],
  datas              json[],
  prev_hashes        text[],
  hashes             text[],
  writer             text      default '',
  dependent_streams  text[]    default '{}',
  required_streams   text[]    default '{}',
  required_revisions integer[] default '{}'
)
returns table (stored_stream text, stored_position bigint)
language plpgsql
-- Planning anew for each call would cost more than the work. The one plan must not suit only a small table.
set plan_cache_mode = force_generic_plan
set enable_seqscan = off
set jit = off
as $$
begin
  perform pg_advisory_xact_lock('throughline.events'::regclass::oid::bigint);

  -- This statement takes its snapshot after the lock, so it sees every earlier append.
  return query
  with expectations (dependent, stream, revision) as (
    select stream, stream, revision from unnest(streams, expected_revisions) as own (stream, revision)
    union
    select * from unnest(dependent_streams, required_streams, required_revisions)
  )
  insert into throughline.events
  select
    (select coalesce(max(position), 0) from throughline.events)
      + row_number() over (order by new.n),
    new.stream, new.revision, new.id, new.type, new.schema_version, new.at, new.principal_id,
    new.actor, new.correlation_id, new.causation_id, new.data, new.prev_hash, new.hash,
    octet_length(new.data::text)
  from unnest(
    streams, revisions, ids, types, schema_versions, ats, principal_ids,
    actors, correlation_ids, causation_ids, datas, prev_hashes, hashes
  ) with ordinality as new (
    stream, revision, id, type, schema_version, at, principal_id,
    actor, correlation_id, causation_id, data, prev_hash, hash, n
  )
  where new.stream <> all (array(
    select dependent
    from expectations
    where expectations.revision is distinct from
      (select max(old.revision) from throughline.events old where old.stream = expectations.stream)
  ))
  returning stream::text, position;

  if found then
    perform pg_notify('throughline_events', writer);
  end if;
end
$$;
