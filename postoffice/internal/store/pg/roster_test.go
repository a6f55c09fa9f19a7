package pg

import (
	"testing"

	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/internal/testrig/pgrig"
	"github.com/saipost/saipost/postoffice/internal/mail"
	"github.com/saipost/saipost/postoffice/internal/store/storetest"
)

func TestADaemonStopsOnceTheDatabaseHasLostAStatementThatItRead(t *testing.T) {
	ctx, dsn := t.Context(), pgrig.Shared(t).Empty(t)
	stale := open(t, dsn)
	testrig.Must(t, stale.AppendStatement(ctx, 0, roster.Statement{Text: []byte("lost"), Signature: []byte("1")}))
	_, err := stale.Statements(ctx, 0)
	testrig.Must(t, err)

	run(t, pgrig.Connect(t, dsn), "DELETE FROM saipost_statements")
	_, err = stale.Statements(ctx, 1)
	testrig.Refused(t, err, refusal.DatabaseUnavailable)

	restarted := open(t, dsn)
	testrig.Must(t, restarted.AppendStatement(ctx, 0, roster.Statement{Text: []byte("revocation"), Signature: []byte("2")}))
	_, err = stale.Statements(ctx, 1)
	testrig.Refused(t, err, refusal.DatabaseUnavailable)
	env := storetest.MailFrom(t, "alice", "bob")
	_, _, err = storetest.Deliver(ctx, stale, env, mail.Terms{}, noon)
	testrig.Refused(t, err, refusal.DatabaseUnavailable)
	testrig.Equal(t, "it had been filed", deliver(t, restarted, env), false)
}
