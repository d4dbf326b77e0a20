-- Which sessions have an open stream, and on which node. A row counts while its node's lease does.

create unlogged table throughline.watches (
  session_id text not null,
  node_id    text not null,
  primary key (session_id, node_id)
);
