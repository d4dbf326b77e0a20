-- Users' own projections. Each has the tables custom_<name> and custom_<name>__sources, so no table
-- of the product may ever have a name that begins with custom_.
create table throughline.projection_tables (
  name       text    primary key,
  file       text    not null,
  -- The digest of the code that made the rows.
  digest     text    not null,
  version    integer not null,
  -- This rises with each change of the code, and is the version in the table's checkpoint.
  generation integer not null,
  definition json    not null
);

-- What each node found in its folder of projections. A row counts only while its node is alive.
create table throughline.projection_files (
  node_id text not null,
  file    text not null,
  name    text,
  digest  text,
  error   text,
  primary key (node_id, file)
);

alter table throughline.checkpoints add column rebuilt_at timestamptz;
