-- Losing any of these tables' rows loses nothing. Read models are not here: each projection
-- declares its own table, and the projector creates it.

create table throughline.checkpoints (
  projection text    primary key,
  version    integer not null,
  store_id   text    not null,
  -- Empty until the first event.
  position   text    collate "C" not null,
  error      text
);

create table throughline.snapshots (
  stream       text    collate "C" primary key,
  fold_version integer not null,
  revision     integer not null,
  hash         text    not null,
  state        json    not null
);

create unlogged table throughline.leases (
  name       text        primary key,
  holder     text        not null,
  expires_at timestamptz not null
);

create unlogged table throughline.rate_counters (
  key        text        primary key,
  count      integer     not null,
  expires_at timestamptz not null
);
