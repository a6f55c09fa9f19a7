-- Lists, jobs and reservations. spec/teams.md defines the rows. Whoever changes one holds the row of saipost_seats
-- that is named saipost.jobs.
CREATE TABLE saipost_team_rows (key text COLLATE "C" PRIMARY KEY, names text[], value bytea NOT NULL);

-- Each row's key, and its other names. Queues are read from their start, which a vacuum keeps clear of dead entries.
CREATE TABLE saipost_team_names (name text COLLATE "C" PRIMARY KEY, key text COLLATE "C" NOT NULL)
  WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 5000);

-- 'wakes': how often those who wait for a job were told to look again.
INSERT INTO saipost_counters (name) VALUES ('wakes');

-- Covers count apart from mail and evidence. A message that arrives is put in a thread by the cover that came before it.
ALTER TABLE saipost_shares ADD COLUMN covers bigint NOT NULL DEFAULT 0;
CREATE INDEX saipost_covers ON saipost_messages (ref) WHERE topic LIKE 'saipost.cover.%';
