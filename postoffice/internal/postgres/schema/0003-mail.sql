-- Times are seconds since 1970, and 0 where something has not happened.

CREATE TABLE saipost_statements (n bigint PRIMARY KEY, text bytea NOT NULL, signature bytea NOT NULL);

-- Ends a transaction that has not seen every statement, and otherwise makes the next statement wait for its commit.
CREATE FUNCTION saipost_hold_roster(seen bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  LOCK TABLE saipost_statements IN ROW SHARE MODE;
  IF EXISTS (SELECT FROM saipost_statements WHERE n > seen) THEN
    RAISE serialization_failure USING MESSAGE = 'the roster has changed';
  END IF;
END $$;

-- Whoever changes a seat's mail, or sends for it, holds its row until the commit. So ordinals commit in order.
CREATE TABLE saipost_seats (
  name text COLLATE "C" PRIMARY KEY,
  size bigint NOT NULL DEFAULT 0, -- its last ordinal
  unread bigint NOT NULL DEFAULT 0,
  read bigint NOT NULL DEFAULT 0,
  expired bigint NOT NULL DEFAULT 0,
  bytes bigint NOT NULL DEFAULT 0,
  high_water bigint NOT NULL DEFAULT 0, -- the latest receipt time so far
  sends_from bigint NOT NULL DEFAULT 0,
  sends bigint NOT NULL DEFAULT 0,
  opens_from bigint NOT NULL DEFAULT 0,
  opens bigint NOT NULL DEFAULT 0
) WITH (fillfactor = 10);

CREATE TABLE saipost_settings (seat text COLLATE "C" PRIMARY KEY, settings bytea NOT NULL);

CREATE TABLE saipost_pairs (
  pair text COLLATE "C" PRIMARY KEY,
  writer text NOT NULL, -- which of the two wrote last
  replies_from bigint NOT NULL,
  replies bigint NOT NULL
) WITH (fillfactor = 50);

CREATE SEQUENCE saipost_arrivals;

CREATE TABLE saipost_messages (
  -- Its place in the whole office. That is given after its commit, when somebody asks, so that seats need not take
  -- turns for it. Until then it is negative, and only says which came first.
  n bigint NOT NULL,
  ordinal bigint NOT NULL,
  high_water bigint NOT NULL,
  office_high_water bigint NOT NULL DEFAULT 0,
  created bigint NOT NULL,
  received_at bigint NOT NULL,
  opened_at bigint NOT NULL DEFAULT 0,
  kept_until bigint NOT NULL DEFAULT 0,
  expired_at bigint NOT NULL DEFAULT 0,
  audited_at bigint NOT NULL DEFAULT 0,
  life bigint NOT NULL DEFAULT 0,
  deadline bigint NOT NULL, -- when live mail may be due, whatever its receiver's TTL
  place bigint NOT NULL,    -- in its thread; 0 for the first
  size bigint NOT NULL,
  state bigint NOT NULL,    -- 1 unread, 2 read, 3 expired, 4 a live part, 5 an expired part
  imported boolean NOT NULL,
  id bytea PRIMARY KEY,
  thread bytea NOT NULL,    -- the id of its thread's first message; empty for that one
  from_key bytea NOT NULL,
  to_key bytea NOT NULL,
  seat text COLLATE "C" NOT NULL,
  sender text COLLATE "C" NOT NULL,
  kind text NOT NULL,
  topic text NOT NULL,
  ttl text NOT NULL,
  ref text COLLATE "C" NOT NULL
);
CREATE INDEX saipost_inboxes ON saipost_messages (seat, state, ordinal);
CREATE INDEX saipost_everyone ON saipost_messages (state, n);
CREATE INDEX saipost_receipts ON saipost_messages (seat, received_at) WHERE expired_at = 0 AND kept_until = 0;
CREATE INDEX saipost_deadlines ON saipost_messages (seat, deadline) WHERE deadline <> 0;
CREATE INDEX saipost_parts ON saipost_messages (ref) WHERE state = 4;
CREATE INDEX saipost_places ON saipost_messages (thread, place) WHERE place <> 0;

-- Apart, so that a change of state copies no body. Sealed bytes do not compress.
CREATE TABLE saipost_bodies (seat text COLLATE "C", ordinal bigint, container bytea NOT NULL, PRIMARY KEY (seat, ordinal));
ALTER TABLE saipost_bodies ALTER container SET STORAGE EXTERNAL;
-- ANALYZE would copy samples into pg_statistic, where erasing does not reach.
ALTER TABLE saipost_bodies ALTER container SET STATISTICS 0;

CREATE TABLE saipost_threads (id bytea PRIMARY KEY, size bigint NOT NULL);

CREATE TABLE saipost_send_keys (
  sender text COLLATE "C", key bytea, seat text COLLATE "C", content bytea NOT NULL, message bytea NOT NULL,
  PRIMARY KEY (sender, key, seat)
);

CREATE TABLE saipost_audits (
  n bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, seat text COLLATE "C" NOT NULL, message bytea NOT NULL, at bigint NOT NULL, reason bytea NOT NULL
);
CREATE INDEX ON saipost_audits (seat, n);

CREATE TABLE saipost_legacies (
  seat text COLLATE "C", id bytea, subject bytea NOT NULL, source bytea NOT NULL, received_at bigint NOT NULL, digest bytea NOT NULL, sealed bytea NOT NULL,
  PRIMARY KEY (seat, id)
);
CREATE INDEX ON saipost_legacies (seat, subject, id);

CREATE TABLE saipost_quarantine (
  n bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, id bytea NOT NULL UNIQUE, cost bigint NOT NULL, entry bytea NOT NULL, raw bytea NOT NULL
);

-- 'numbered': the last n given, and the latest receipt time up to it. 'clock': the last trusted reading.
-- 'held': the cost of the quarantine's entries. 'dropped': from the quarantine. 'corrections': of counts, by audits.
CREATE TABLE saipost_counters (name text PRIMARY KEY, count bigint NOT NULL DEFAULT 0, at bigint NOT NULL DEFAULT 0);
INSERT INTO saipost_counters (name) VALUES ('numbered'), ('clock'), ('held'), ('dropped'), ('corrections');

CREATE TABLE saipost_activity (what text COLLATE "C" PRIMARY KEY, at bigint NOT NULL) WITH (fillfactor = 50);

CREATE TABLE saipost_challenges (nonce text COLLATE "C" PRIMARY KEY, expires bigint NOT NULL);
CREATE INDEX ON saipost_challenges (expires);
