-- Each sender's live mail in each inbox, for quotas. Whoever changes a row holds the inbox's row of saipost_seats.
CREATE TABLE saipost_shares (
  sender text COLLATE "C",
  seat text COLLATE "C",
  unread bigint NOT NULL,
  bytes bigint NOT NULL,    -- without parts
  evidence bigint NOT NULL, -- of parts, each of which counts at least 4096
  PRIMARY KEY (sender, seat)
) WITH (fillfactor = 50);

INSERT INTO saipost_shares
SELECT sender, seat, count(*) FILTER (WHERE state = 1), coalesce(sum(size) FILTER (WHERE state <> 4), 0),
  coalesce(sum(greatest(size, 4096)) FILTER (WHERE state = 4), 0)
FROM saipost_messages WHERE state IN (1, 2, 4) GROUP BY sender, seat;
