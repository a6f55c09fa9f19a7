package ledger

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/internal/index"
)

func TestWhichRevisionsAnErasureTakes(t *testing.T) {
	const secret = "the code is hunter2\n"
	const token = "token: ghp_" + "aB3aB3aB3aB3aB3aB3aB3aB3aB3aB3aB3aB3\n"
	for name, c := range map[string]struct {
		revisions []string
		erased    int
		want      string // the revisions that are copies
	}{
		"removed at once":         {[]string{"one\n", "one\n" + secret, "one\n"}, 2, "[]"},
		"in the first":            {[]string{"one\n" + secret, "one\n", "one\ntwo\n"}, 1, "[]"},
		"the current one":         {[]string{"one\n", "one\n" + secret}, 2, "[]"},
		"passed on":               {[]string{"one\n", "one\n" + secret, "one\n" + secret + "two\n", "one\ntwo\n"}, 2, "[3]"},
		"reworded":                {[]string{secret, "the code was hunter2\n", "one\n"}, 1, "[2]"},
		"only inherited":          {[]string{secret, secret + "one\n", "two\n"}, 2, "[1]"},
		"beside later deletions":  {[]string{"one\n", "one\n" + secret, "one\ntwo\n", "three\n"}, 2, "[]"},
		"beside an edit":          {[]string{"one\n", "one\n" + secret, "two\n" + secret, "two\n"}, 2, "[3]"},
		"brought back":            {[]string{secret, "one\n", "one\n" + secret, "two\n"}, 1, "[3]"},
		"still current":           {[]string{secret, secret + "one\n"}, 1, "refused"},
		"current in a long line":  {[]string{secret, "we know that " + secret}, 1, "refused"},
		"a credential is current": {[]string{token + "one\n", token + "two\n"}, 1, "refused"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRigOf(t, "alice")
			var ids []envelope.Hash
			for base, text := range c.revisions {
				ids = append(ids, r.write("alice", func(d *promotion.Draft) {
					d.AllowSecret = "it is made up"
					d.Record(promotion.Record{Class: promotion.Document, Name: "a.md", Base: int64(base)}, &promotion.Prose{Text: text}, "")
				}).Entry)
			}
			target := ids[c.erased-1 : c.erased]
			copies, err := r.Copies("main", target, "")
			_, errAlone := r.try("alice", verdict(promotion.Erase, target[0]))
			if c.want != "[]" {
				testrig.Refused(t, errAlone, refusal.CopiesRemain)
			}
			if c.want == "refused" {
				testrig.Refused(t, err, refusal.CopiesRemain)
				return
			}
			var revisions []int
			for _, id := range copies {
				revisions = append(revisions, slices.Index(ids, id)+1)
			}
			testrig.Equal(t, "copies", fmt.Sprint(revisions), c.want)
			r.write("alice", func(d *promotion.Draft) { d.Erase(target, promotion.Erasing{Copies: copies}, "") })
			testrig.Equal(t, "files", len(testrig.FilesHolding(t, r.dir, []byte("hunter2"))), 0)
			r.intact()
		})
	}
}

func TestWhatAnAgentErasedIsRestoredByAnotherAndSurvivesACopy(t *testing.T) {
	r := newRig(t)
	log := exhibit("a log of the outage")
	record := r.record(sailang.Fields{Claim: "carol broke the build"}, log)
	promoting := func(seat string) func(*promotion.Draft) {
		return func(d *promotion.Draft) {
			d.Promote(r.mail(seat, record.Bytes()), "a reason", promotion.Filing{}, []promotion.Exhibit{log})
		}
	}
	for _, known := range []promotion.Exhibit{log, promotion.ExhibitOf(record.Bytes())} {
		entered := r.write("carol", func(d *promotion.Draft) { d.Evidence(known, promotion.Filing{}, "") })
		r.write("carol", verdict(promotion.Erase, entered.Entry))
	}
	r.write("bob", promoting("bob"))
	export := r.export("")

	copied := &rig{t: t, statements: r.statements, roster: r.roster}
	copied.start()
	testrig.Must(t, r.CopyTo(t.Context(), copied.Ledger))
	copied.rebuild()
	testrig.Equal(t, "the copy's export", bytes.Equal(copied.export(""), export), true)
	testrig.Equal(t, "promotions", copied.intact().Promotions, 1)
	subject := copied.show(record.ID().String())
	testrig.Equal(t, "whole", subject.Claim.Statement != "" && subject.Evidence[0].Available, true)
	_, err := copied.try("carol", func(d *promotion.Draft) {
		d.Evidence(exhibit("this is a log of the outage, again"), promotion.Filing{}, "")
	})
	testrig.Refused(t, err, refusal.ContentErased)
}

func TestAnAuditorRefusesTheRestoringOfWhatAnApproverErased(t *testing.T) {
	r := newRig(t)
	log := exhibit("a private log")
	entered := r.write("bob", func(d *promotion.Draft) { d.Evidence(log, promotion.Filing{}, "") })
	r.write("lead", verdict(promotion.Erase, entered.Entry))
	d := draft("dave", "main")
	d.Evidence(log, promotion.Filing{Scope: "again"}, "")
	signed := must[promotion.Submission](t)(d.Submission()).Entries[0]
	testrig.Must(t, r.update(r.office(), false, func(c commit) error {
		return emit(c.tx, index.Leaf{At: now, Number: 3, Entry: &signed, Restores: []envelope.Hash{log.Digest()}}, nil)
	}))
	report := verify(t, r.export(""), Expected{})
	testrig.Equal(t, "refused for that", strings.Contains(fmt.Sprint(report.Problem), "brings back"), true)
}
