-- Reads up to `max_events` events of the log after each position. The answer has for each position
-- an array of envelopes, or false if their data is over `max_bytes`. A node calls this beside
-- `read_tails`, so that following other nodes' events costs it no statement of its own.
create function throughline.read_feeds(positions bigint[], max_events integer, max_bytes integer)
returns json
language plpgsql
stable
set plan_cache_mode = force_generic_plan
set enable_seqscan = off
set jit = off
as $$
begin
  return (
    select json_agg(coalesce(page.events, '[]') order by wanted.n)
    from unnest(positions) with ordinality as wanted (position, n),
    lateral (
      select case when bool_or(event is null) then 'false' else json_agg(event order by position) end
      from (
        select events.position, case when sum(bytes) over so_far <= max_bytes then json_build_object(
          'id', id, 'stream', stream, 'revision', revision,
          'position', lpad(events.position::text, 19, '0'), 'type', type,
          'schemaVersion', schema_version, 'at', at, 'principalId', principal_id, 'actor', actor,
          'correlationId', correlation_id, 'causationId', causation_id, 'data', data,
          'prevHash', prev_hash, 'hash', hash
        ) end as event
        from throughline.events
        where events.position > wanted.position
        window so_far as (order by events.position rows unbounded preceding)
        order by events.position
        limit max_events
      ) stored
    ) page (events)
  );
end
$$;
