-- The ledger. spec/ledger.md defines the tables.

-- One row, which a writer locks.
CREATE TABLE saipost_ledger_head (
  only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
  number bigint NOT NULL DEFAULT 0,
  chain text NOT NULL DEFAULT '',
  erased_at bigint NOT NULL DEFAULT 0 -- the newest commit that deleted content
);
INSERT INTO saipost_ledger_head DEFAULT VALUES;

CREATE TABLE saipost_ledger_commits (number bigint PRIMARY KEY, chain text NOT NULL, events bytea NOT NULL);

CREATE TABLE saipost_ledger_contents (owner bytea PRIMARY KEY, body bytea NOT NULL);

CREATE TABLE saipost_ledger_vectors (
  position bigint PRIMARY KEY,
  space text NOT NULL,
  dimensions integer NOT NULL,
  replaced_at bigint,
  owner bytea NOT NULL,
  unit real[] NOT NULL
);
CREATE INDEX ON saipost_ledger_vectors (space, dimensions, position);
CREATE INDEX ON saipost_ledger_vectors (owner);

-- ANALYZE would copy samples into pg_statistic, where erasing does not reach.
ALTER TABLE saipost_ledger_contents ALTER body SET STATISTICS 0;
ALTER TABLE saipost_ledger_vectors ALTER unit SET STATISTICS 0;

CREATE TABLE saipost_ledger_intents (name text PRIMARY KEY, noted_at timestamptz NOT NULL DEFAULT now());
