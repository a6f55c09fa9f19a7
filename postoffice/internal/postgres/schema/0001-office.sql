CREATE TABLE saipost_schema (version integer PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now());

-- One row.
CREATE TABLE saipost_office (
  only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
  state text NOT NULL DEFAULT 'empty' CHECK (state IN ('empty', 'loading', 'holding', 'left')),
  id bytea,    -- of the office's key
  folder text NOT NULL DEFAULT '', -- that the last move made in its home
  config bytea -- config.toml
);
INSERT INTO saipost_office DEFAULT VALUES;

-- Always empty. A transaction with nothing to write adds and removes a row, so that its commit waits for the standbys.
CREATE TABLE saipost_barrier ();
