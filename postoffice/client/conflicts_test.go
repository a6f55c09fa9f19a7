package client_test

import (
	"context"
	"sync"
	"testing"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/promotion/document"
)

func appendLine(base int64, line string) client.Edit {
	return client.Edit{Name: "log.md", Base: base, Patch: document.Patch{Op: document.Append, Content: line + "\n"}}
}

// collide leaves log.md at revision 3, with a write of bob's that collided with revision 2.
func collide(t *testing.T) (alice, bob client.Documents, conflict string) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	office := newOffice(t)
	alice, bob = connect(t, office, "alice").Ledger("").Documents(), connect(t, office, "bob").Ledger("").Documents()
	for base, line := range []string{"one", "two", "three"} {
		if line == "three" {
			_, err := bob.Write(t.Context(), appendLine(1, "late"))
			testrig.Refused(t, err, refusal.StaleWrite)
		}
		_, err := alice.Write(t.Context(), appendLine(int64(base), line))
		testrig.Must(t, err)
	}
	open, err := bob.Open(t.Context(), 0, 0)
	testrig.Must(t, err)
	return alice, bob, open.Items[0].Entry.Hex()
}

func settledOnce(t *testing.T, d client.Documents, conflict string) {
	t.Helper()
	current, err := d.Get(t.Context(), "log.md", 0)
	testrig.Must(t, err)
	testrig.Equal(t, "text", current.Text, "one\ntwo\nthree\nlate\n")
	writes, err := d.Log(t.Context(), "log.md", 0, 0)
	testrig.Must(t, err)
	testrig.Equal(t, "writes", len(writes.Items), 5)
	change, err := d.Change(t.Context(), conflict)
	testrig.Must(t, err)
	testrig.Equal(t, "state", change.State, document.Resolved)
	testrig.Equal(t, "collided with", change.CollidedWith, 2)
}

func TestSettlingAConflictAgainChangesNothing(t *testing.T) {
	alice, bob, conflict := collide(t)
	_, err := bob.Write(t.Context(), client.Edit{Resolves: conflict, Base: 2})
	testrig.Refused(t, err, refusal.StaleWrite)
	for range 2 { // as after an answer that was lost
		written, err := bob.Write(t.Context(), client.Edit{Resolves: conflict, Base: 3})
		testrig.Must(t, err)
		testrig.Equal(t, "revision", written.Revision, 4)
	}
	for _, base := range []int64{2, 3, 4} {
		_, err = alice.Write(t.Context(), client.Edit{Resolves: conflict, Base: base})
		testrig.Refused(t, err, refusal.NotPending)
	}
	_, err = bob.Write(t.Context(), client.Edit{Resolves: conflict, Base: 4})
	testrig.Refused(t, err, refusal.NotPending)
	_, err = bob.Reject(t.Context(), conflict, "")
	testrig.Refused(t, err, refusal.NotPending)
	settledOnce(t, alice, conflict)
}

func TestOfTwoWhoSettleAConflictAtOnceOneDoes(t *testing.T) {
	alice, bob, conflict := collide(t)
	var bothRead, done sync.WaitGroup
	bothRead.Add(2)
	results := make([]error, 2)
	for i, d := range []client.Documents{alice, bob} {
		d.Policy = func(context.Context, client.Edit, string, string) error {
			bothRead.Done()
			bothRead.Wait()
			return nil
		}
		done.Go(func() { _, results[i] = d.Write(t.Context(), client.Edit{Resolves: conflict, Base: 3}) })
	}
	done.Wait()
	if results[0] != nil {
		results[0], results[1] = results[1], results[0]
	}
	testrig.Must(t, results[0])
	testrig.Refused(t, results[1], refusal.NotPending)
	settledOnce(t, alice, conflict)
}
