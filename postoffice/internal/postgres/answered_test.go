package postgres

import (
	"testing"

	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/internal/testrig/pgrig"
)

func TestAnUpgradeFindsTheQuestionsThatWereAnswered(t *testing.T) {
	const released = 3
	dsn := pgrig.Shared(t).Empty(t)
	conn := atVersion(t, dsn, released)
	run(t, conn, `INSERT INTO saipost_messages (n, ordinal, high_water, created, received_at, deadline, size, state,
			imported, thread, from_key, to_key, ttl, kind, id, topic, sender, seat, place, ref)
		SELECT n, n, 0, 0, 0, 0, 1, 1, false, '', '', '', '', 'QUESTION', int2send(n::int2), topic, sender, seat, place, ref
		FROM (VALUES
			(1, 'answered', 'alice', 'bob', 0, ''), (2, 'reply', 'bob', 'alice', 2, 'sha256:0001'),
			(3, 'open', 'alice', 'bob', 0, ''), (4, 'reminder', 'alice', 'bob', 2, 'sha256:0003'),
			(5, 'forwarded', 'bob', 'carol', 3, 'sha256:0003')) v (n, topic, sender, seat, place, ref)`)
	open(t, dsn).Close()
	const answered = "SELECT string_agg(topic, ' ') FROM saipost_messages WHERE answered"
	testrig.Equal(t, "answered", value[string](t, conn, answered), "answered")
}
