-- The log. Positions are handed out under one lock that is held until commit, so their order is
-- commit order and a reader that continues after a position never skips an event.

-- One row, made when the log is first opened.
create table throughline.store (
  only_row boolean primary key default true check (only_row),
  id       uuid    not null default gen_random_uuid(),
  -- True while a copy into this store is unfinished.
  partial  boolean not null default false
);

create table throughline.events (
  position       bigint  primary key,
  stream         text    collate "C" not null,
  revision       integer not null check (revision >= 0),
  id             uuid    not null,
  type           text    not null,
  schema_version integer not null,
  -- Text, because the hash covers the instant as it was written.
  at             text    not null,
  principal_id   text,
  actor          json,
  correlation_id text,
  causation_id   text,
  -- Not jsonb, which refuses NUL and lone surrogates.
  data           json    not null,
  prev_hash      text,
  hash           text    not null,
  -- The size of data, by which reads bound a page without fetching it.
  bytes          integer not null,
  unique (stream, revision)
);

-- Stores several appends, each to a different stream, in one transaction. Every array has one
-- element per event. An append whose stream does not end at its expected revision (null: the
-- stream must not exist) is left out, and does not disturb the others.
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
  hashes             text[]
)
returns table (stored_stream text)
language plpgsql
as $$
begin
  perform pg_advisory_xact_lock('throughline.events'::regclass::oid::bigint);

  -- This statement takes its snapshot after the lock, so it sees every earlier append.
  return query
  insert into throughline.events
  select
    (select coalesce(max(position), 0) from throughline.events)
      + row_number() over (order by new.n),
    new.stream, new.revision, new.id, new.type, new.schema_version, new.at, new.principal_id,
    new.actor, new.correlation_id, new.causation_id, new.data, new.prev_hash, new.hash,
    octet_length(new.data::text)
  from unnest(
    expected_revisions, streams, revisions, ids, types, schema_versions, ats, principal_ids,
    actors, correlation_ids, causation_ids, datas, prev_hashes, hashes
  ) with ordinality as new (
    expected, stream, revision, id, type, schema_version, at, principal_id,
    actor, correlation_id, causation_id, data, prev_hash, hash, n
  )
  where new.expected is not distinct from
    (select max(old.revision) from throughline.events old where old.stream = new.stream)
  returning stream::text;

  if found then
    perform pg_notify('throughline_events', '');
  end if;
end
$$;
