-- A read model that is being built beside the live one, in the table <projection>__next.
create table throughline.rebuilds (
  projection     text    primary key,
  version        integer not null,
  -- Both are empty until the first event.
  first_position text    collate "C" not null default '',
  position       text    collate "C" not null default '',
  events         float8  not null default 0,
  error          text
);

-- Set in an imported copy that is only for inspection: the hash of the one token that opens it.
alter table throughline.store add column inspector text;
