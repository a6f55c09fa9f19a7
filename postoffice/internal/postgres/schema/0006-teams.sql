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

-- What the readers of a seat hold for a few seconds, as JSON, in the row that is named holds- and the seat.
ALTER TABLE saipost_activity ADD COLUMN holds bytea;

-- Whether a live question has had its recipient's reply.
ALTER TABLE saipost_messages ADD COLUMN answered boolean NOT NULL DEFAULT false;
UPDATE saipost_messages q SET answered = true FROM saipost_messages a
WHERE q.kind = 'QUESTION' AND q.state < 3
  AND a.place <> 0 AND a.ref = 'sha256:' || encode(q.id, 'hex') AND (a.sender, a.seat) = (q.seat, q.sender);

-- A seat's shelves. A message enters them when it is given its n. state / 3 is 0 for live mail, and 1 for expired.
CREATE INDEX saipost_sent ON saipost_messages (sender, (state / 3), n) WHERE n > 0 AND state < 4;
CREATE INDEX saipost_received ON saipost_messages (seat, n) WHERE n > 0 AND state < 3;
-- No name is empty. Saying so keeps a plan that is made while there are few questions from taking one index for the other.
CREATE INDEX saipost_asked ON saipost_messages (sender, n)
  WHERE sender <> '' AND n > 0 AND state < 3 AND kind = 'QUESTION' AND NOT answered;
CREATE INDEX saipost_owing ON saipost_messages (seat, n)
  WHERE seat <> '' AND n > 0 AND state < 3 AND kind = 'QUESTION' AND NOT answered;

-- The urgent mail of a pair in one hour: from the seat that its name starts with, and to that seat.
ALTER TABLE saipost_pairs
  ADD urgent_out_from bigint NOT NULL DEFAULT 0, ADD urgent_out bigint NOT NULL DEFAULT 0,
  ADD urgent_in_from bigint NOT NULL DEFAULT 0, ADD urgent_in bigint NOT NULL DEFAULT 0;

-- Unread mail that may be listed before its turn: urgent mail, and warnings.
CREATE INDEX saipost_inbox_tiers ON saipost_messages (seat, starts_with(topic, 'saipost.urgent.'), ordinal)
  WHERE state = 1 AND (kind = 'WARNING' OR starts_with(topic, 'saipost.urgent.'));
CREATE INDEX saipost_everyone_tiers ON saipost_messages (starts_with(topic, 'saipost.urgent.'), n)
  WHERE state = 1 AND (kind = 'WARNING' OR starts_with(topic, 'saipost.urgent.'));

-- What a note says besides its time, such as a seat's line about its work.
ALTER TABLE saipost_activity ADD text bytea NOT NULL DEFAULT '';
