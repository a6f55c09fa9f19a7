package atrest

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice/client"
)

// TestMishaps does to an office without derived/ what people and their tools do.
func TestMishaps(t *testing.T) {
	s := newSample(t)
	try := func(name string, test func(trial)) {
		t.Run(name, func(t *testing.T) {
			x := trial{office: s.copy(t)}
			testrig.Must(t, os.RemoveAll(x.path("derived")))
			test(x)
		})
	}
	for _, file := range []string{"mail/index.jsonl", "ledger/log.jsonl"} {
		try(file+" is converted to CRLF", func(x trial) {
			before := testrig.Read(x, x.path(file))
			testrig.Write(x, x.path(file), bytes.ReplaceAll(before, []byte("\n"), []byte("\r\n")))
			x.mustBeAsBefore()
			x.mustBeTold("CRLF")
			x.done(x.as("").Repair(x.Context()))
			testrig.Equal(x, "the journal is as it was", bytes.Equal(testrig.Read(x, x.path(file)), before), true)
			testrig.Equal(x, "known damage", len(x.mustBeSound().Known), 1)
		})
	}
	for _, folder := range []string{"mail", "ledger"} {
		try(folder+" is removed", func(x trial) {
			testrig.Must(x, os.RemoveAll(x.path(folder)))
			x.done(x.as("").Repair(x.Context()))
			x.done(x.as("").AcceptCheckpoint(x.Context()))
			x.send(client.Letter{Payload: []byte("more")})
			x.done(x.as("bob").Ledger("").Remember(x.Context(), client.Memory{Text: "there was a repair"}))
			x.mustBeSound()
		})
	}
	try("the journal and its mark are emptied", func(x trial) {
		testrig.Write(x, x.path("mail/index.jsonl"), nil)
		testrig.Write(x, x.path("mail/index.mark"), nil)
		x.loseMirrors()
		x.mustBeTold("is empty")
		x.done(x.as("").Repair(x.Context()))
		x.send(client.Letter{Payload: []byte("more")})
		x.mustBeSound()
	})
	try("a revocation is cut off, with the mark and the mirror", func(x trial) {
		before := testrig.Read(x, x.path("mail/index.jsonl"))
		revoked, err := x.as("").Revoke(x.Context(), "carol")
		testrig.Must(x, errors.Join(err, os.Remove(x.path("mail/index.mark")), os.RemoveAll(x.path("derived"))))
		testrig.Write(x, x.path("mail/index.jsonl"), before)
		x.loseMirrors()
		x.mustBeTold("revoke carol")
		x.done(x.as("").Repair(x.Context()))
		x.mustBeSound()
		enrolled, err := x.as("").Seats(x.Context())
		testrig.Equal(x, "revoked again", fmt.Sprint(enrolled[2].Revoked, err), fmt.Sprint(revoked.Revoked, nil))
	})
	try("the ledger's content is lost", func(x trial) {
		testrig.Must(x, os.RemoveAll(x.path("ledger/bags")))
		log, err := x.as("bob").Ledger("").Log(x.Context(), 0, 100)
		testrig.Must(x, err)
		testrig.Equal(x, "entries listed", len(log.Items), len(x.entries))
		testrig.Equal(x, "the last is marked", log.Items[len(log.Items)-1].Damaged, true)
	})
	try("a keep is deleted, and the mirror", func(x trial) {
		x.loseMirrors()
		x.deleteLine("mail/index.jsonl", `{"kept":`)
		x.mustBeTold("may no longer count")
	})
	try("a revision is deleted, and the mirror", func(x trial) {
		x.loseMirrors()
		x.deleteLine("ledger/log.jsonl", "plan.md")
		x.mustBeTold("plan.md is at revision 0, and this write names 1")
	})
}

// loseMirrors leaves the office as a version that kept none wrote it.
func (o *office) loseMirrors() {
	for _, file := range []string{"mail/index.mirror", "ledger/log.mirror"} {
		testrig.Must(o, errors.Join(os.Remove(o.path(file)), os.Remove(o.path(file+".mark"))))
	}
}

// deleteLine deletes the first line of a file that has this text.
func (x trial) deleteLine(file, text string) {
	lines := strings.SplitAfter(string(testrig.Read(x, x.path(file))), "\n")
	at := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, text) })
	testrig.Write(x, x.path(file), []byte(strings.Join(slices.Delete(lines, at, at+1), "")))
}

func (x trial) mustBeTold(words string) {
	x.Helper()
	if told := fmt.Sprint(x.check().Problems); !strings.Contains(told, words) {
		x.Fatalf("%q is not in %s", words, told)
	}
}
