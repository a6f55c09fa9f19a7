package ledger

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/standing"
)

// Each case starts from an honest promotion, and changes its claim as a client that skips the gate could.
func TestTheOfficeDoesNotTrustTheClientsGate(t *testing.T) {
	r := newRig(t)
	log := exhibit("a log")
	record := r.record(sailang.Fields{Claim: "it might", Falsify: "it does not"}, log)
	opened := r.mail("bob", record.Bytes())
	type forgery struct {
		*promotion.Entry
		signer string
		*promotion.Submission
	}
	attach := func(f *forgery, data []byte) envelope.Hash {
		f.Submission.Contents = append(f.Submission.Contents, data)
		return envelope.HashOf(data)
	}
	proving := func(opened envelope.Opened, key envelope.Secret) func(*forgery) {
		return func(f *forgery) {
			f.Record.Promotion = &promotion.Promotion{Envelope: opened.ID(), Sender: opened.Header().From, Proof: attach(f, append(key[:], opened.Bytes()...))}
		}
	}
	other, overheard := r.mail("bob", r.record(sailang.Fields{Kind: sailang.Goal, Claim: "another"}).Bytes()), r.mail("carol", record.Bytes())
	for name, c := range map[string]struct {
		forge func(*forgery)
		want  refusal.Code
	}{
		"another envelope's proof":       {proving(other, other.Disclose()), refusal.PayloadMismatch},
		"a wrong message key":            {proving(opened, other.Disclose()), refusal.DecryptionFailed},
		"mail to another seat":           {proving(overheard, overheard.Disclose()), refusal.BadEntry},
		"another sender":                 {func(f *forgery) { f.Record.Promotion.Sender = "lead" }, refusal.BadEntry},
		"a hypothesis called a fact":     {func(f *forgery) { f.Record.Kind = sailang.Fact }, refusal.BadEntry},
		"no reason":                      {func(f *forgery) { f.Words = attach(f, []byte(`{"salt":"s"}`)) }, refusal.BadReason},
		"no link from its evidence":      {func(f *forgery) { f.Entries = f.Entries[:1] }, refusal.BadEntry},
		"content left out":               {func(f *forgery) { f.Submission.Contents = f.Submission.Contents[1:] }, refusal.BadEntry},
		"another office":                 {func(f *forgery) { f.Office = envelope.Hash{1} }, refusal.BadEntry},
		"another space":                  {func(f *forgery) { f.Space = "research" }, refusal.NotAMember},
		"another seat's key":             {func(f *forgery) { f.signer = "carol" }, refusal.BadEntry},
		"the operator":                   {func(f *forgery) { f.Seat, f.signer = "", "" }, refusal.SeatRequired},
		"an unknown domain":              {func(f *forgery) { f.Record.Domain = "Truth" }, refusal.BadEntry},
		"two bodies":                     {func(f *forgery) { f.Note = &promotion.Note{} }, refusal.BadEntry},
		"an override without its reason": {func(f *forgery) { f.Override = true }, refusal.BadEntry},
		"a fact without evidence": {func(f *forgery) {
			bare := r.record(sailang.Fields{Claim: "trust me"})
			f.Record.Name, f.Record.Kind, f.Record.Cites, f.Record.Promotion = bare.ID().String(), sailang.Fact, nil, nil
			f.Record.Content, f.Record.Size = attach(f, bare.Bytes()), len(bare.Bytes())
		}, refusal.EvidenceRequired},
		"evidence under the name of other bytes": {func(f *forgery) {
			f.Record = &promotion.Record{Class: promotion.Evidence, Name: log.Digest().String() + "/ExecutionEvidence/general", Scope: "general", EvidenceKind: "ExecutionEvidence", Digest: envelope.Hash{1}}
		}, refusal.BadEntry},
	} {
		t.Run(name, func(t *testing.T) {
			d := draft("bob", "main")
			d.Promote(opened, "a reason", promotion.Filing{}, []promotion.Exhibit{log})
			submission := must[promotion.Submission](t)(d.Submission())
			last := len(submission.Entries) - 1
			f := forgery{new(testrig.Decode[promotion.Entry](t, submission.Entries[last].Text)), "bob", &submission}
			f.Entries = f.Entries[:last]
			c.forge(&f)
			f.Entries = append(f.Entries, must[promotion.Signed](t)(promotion.Sign(*f.Entry, keyOf(f.signer))))
			_, err := r.submit(submission, nil)
			testrig.Refused(t, err, c.want)
			testrig.Equal(t, "the log", verify(t, r.export(""), Expected{}).Status, Empty)
		})
	}
}

func TestARepeatAddsNothing(t *testing.T) {
	r := newRig(t)
	log := exhibit("a log")
	record := r.record(sailang.Fields{Claim: "it fails", Refutes: &envelope.Hash{1}}, log)
	promoting := func(to string, filing promotion.Filing) func(*promotion.Draft) {
		return func(d *promotion.Draft) {
			d.Promote(r.mail(to, record.Bytes()), "a reason", filing, []promotion.Exhibit{log})
		}
	}
	d := draft("bob", "main")
	promoting("bob", promotion.Filing{})(d)
	first := must[[]Written](t)(r.submit(d.Submission()))
	before := r.export("")
	must[[]Written](t)(r.submit(d.Submission()))
	testrig.Equal(t, "the entry", r.write("bob", promoting("bob", promotion.Filing{})).Entry, first[len(first)-1].Entry)
	testrig.Equal(t, "the log", string(r.export("")), string(before))

	_, err := r.try("carol", promoting("carol", promotion.Filing{Scope: "elsewhere"}))
	testrig.Refused(t, err, refusal.LedgerConflict)
	r.write("carol", promoting("carol", promotion.Filing{}))
	subject := r.show(record.ID().Short())
	testrig.Equal(t, "assertions and citations", fmt.Sprint(len(subject.Entries), len(subject.Evidence)), "2 1")
	testrig.Equal(t, "promotions", r.intact().Promotions, 2)
}

func TestWhoMayGiveAVerdict(t *testing.T) {
	r := newRig(t)
	subject := r.show(r.promote(sailang.Fields{Claim: "it fails"}, promotion.Filing{}, exhibit("a log")))
	claim, link := subject.Entries[0].ID, subject.Evidence[0].Link
	for name, c := range map[string]struct {
		seat    string
		verdict promotion.Judgment
		want    refusal.Code
	}{
		"a check of other bytes":   {"carol", promotion.Judgment{Act: promotion.Check, Target: link, Digest: claim}, refusal.EvidenceMismatch},
		"a check of no bytes":      {"carol", promotion.Judgment{Act: promotion.Check, Target: link}, refusal.BadEntry},
		"an agent ratifies":        {"carol", promotion.Judgment{Act: promotion.Ratify, Target: claim}, refusal.NotAllowed},
		"an approver withdraws":    {"lead", promotion.Judgment{Act: promotion.Withdraw, Target: claim}, refusal.NotAllowed},
		"the sender erases":        {"alice", promotion.Judgment{Act: promotion.Erase, Target: claim}, refusal.NotAllowed},
		"a verdict on no entry":    {"lead", promotion.Judgment{Act: promotion.Ratify, Target: envelope.Hash{1}}, refusal.UnknownEntry},
		"an act that there is not": {"lead", promotion.Judgment{Act: "bless", Target: claim}, refusal.BadEntry},
	} {
		_, err := r.try(c.seat, func(d *promotion.Draft) { d.Verdict(c.verdict, "") })
		t.Run(name, func(t *testing.T) { testrig.Refused(t, err, c.want) })
	}
	twin := r.write("carol", func(d *promotion.Draft) { d.Evidence(exhibit("a log"), promotion.Filing{Scope: "mine"}, "") })
	_, err := r.try("carol", verdict(promotion.Erase, twin.Entry))
	testrig.Refused(t, err, refusal.NotAllowed)
}

var credential = "ghp_" + strings.Repeat("aB3", 12)

func TestNoCredentialBecomesPermanent(t *testing.T) {
	r := newRig(t)
	leaky := r.record(sailang.Fields{Kind: sailang.Goal, Claim: "rotate " + credential})
	for where, write := range map[string]func(*promotion.Draft){
		"claim has github-token on line 5":  func(d *promotion.Draft) { d.Claim(leaky, "", promotion.Filing{}, nil) },
		"reason has github-token on line 2": func(d *promotion.Draft) { d.Evidence(exhibit("x"), promotion.Filing{}, "see\n"+credential) },
		"scope or anchor has github-token":  func(d *promotion.Draft) { d.Evidence(exhibit("x"), promotion.Filing{Scope: credential}, "") },
	} {
		d := draft("bob", "main")
		write(d)
		submission, _ := d.Submission()
		_, err := r.submit(submission, nil)
		testrig.Refused(t, err, refusal.SecretFound)
		testrig.Equal(t, err.Error(), strings.Contains(err.Error(), where) && !strings.Contains(err.Error(), credential), true)
	}

	log := exhibit("started\nusing " + credential + "\nfailed\n")
	claim := r.promote(sailang.Fields{Claim: "it fails"}, promotion.Filing{}, log)
	c := r.show(claim).Evidence[0]
	testrig.Equal(t, "citation", fmt.Sprint(c.Digest == log.Digest(), c.State, c.Available, c.Withheld), "truecitedfalse [{github-token 2}]")
	served := must[Content](t)(r.Content("main", log.Digest().Short()))
	testrig.Equal(t, "served", string(served.Bytes), "started\nusing [REDACTED:github-token:v1]\nfailed\n")
	testrig.Equal(t, "bound to", served.Original == log.Digest() && served.Digest == c.Redacted, true)
	testrig.Equal(t, "files with the credential", r.copies([]byte(credential)), 0)

	r.write("bob", func(d *promotion.Draft) {
		d.AllowSecret = "a made-up example"
		d.Claim(leaky, "", promotion.Filing{}, nil)
	})
	testrig.Equal(t, "override", r.show(leaky.ID().String()).Entries[0].Override, "a made-up example")
	r.intact()
}

func TestErasingLeavesNoCopyAndTheLogVerifying(t *testing.T) {
	r := newRig(t)
	log := exhibit("a private log")
	record := r.record(sailang.Fields{Claim: "a private matter"}, log)
	private := [][]byte{[]byte("a private matter"), []byte("a private reason")}
	promoting := func(seat string) func(*promotion.Draft) {
		opened := r.mail(seat, record.Bytes())
		key := opened.Disclose()
		private = append(private, key[:], opened.Bytes()[len(opened.Bytes())-60:])
		return func(d *promotion.Draft) {
			d.Promote(opened, "a private reason", promotion.Filing{}, []promotion.Exhibit{log})
		}
	}
	first := r.write("bob", promoting("bob"))
	r.write("carol", promoting("carol"))
	r.check("dave", record.ID().String())
	copied := func(want bool) {
		t.Helper()
		for _, needle := range private {
			testrig.Equal(t, "copied", r.copies(needle) > 0, want)
		}
	}
	copied(true)
	_, err := r.try("bob", verdict(promotion.Erase, first.Entry))
	testrig.Refused(t, err, refusal.NotAllowed)
	r.write("lead", verdict(promotion.Erase, first.Entry))
	copied(false)
	testrig.Equal(t, "erased entries", r.intact().Erased, 2)

	r.rebuild()
	subject := r.show(record.ID().String())
	testrig.Equal(t, "reads as erased", subject.Claim.Erased && r.stands(record.ID().String(), "v5", "Supported").Erased, true)
	_, err = r.Content("main", record.ID().String())
	testrig.Refused(t, err, refusal.ContentErased)
	_, err = r.try("dave", promoting("dave"))
	testrig.Refused(t, err, refusal.ContentErased)

	r.write("bob", verdict(promotion.Erase, r.show(log.Digest().String()).Entries[0].ID))
	_, err = r.try("bob", func(d *promotion.Draft) { d.Evidence(log, promotion.Filing{Scope: "again"}, "") })
	testrig.Refused(t, err, refusal.ContentErased)
	private = append(private, []byte("a private log"))
	copied(false)
	shown, _ := json.Marshal(r.show(record.ID().String()))
	testrig.Equal(t, "shown", strings.Contains(string(shown), "private"), false)
	r.intact()
}

func TestNoMemberCanBreakTheLogByErasingSharedWords(t *testing.T) {
	r := newRig(t)
	d := draft("bob", "main")
	d.Promote(r.mail("bob", r.record(sailang.Fields{Kind: sailang.Goal, Claim: "ship"}).Bytes()), "a reason", promotion.Filing{}, nil)
	submission := must[promotion.Submission](t)(d.Submission())
	e := testrig.Decode[promotion.Entry](t, submission.Entries[0].Text)
	e.Record, e.Link = nil, &promotion.Link{Relation: standing.Relates, Source: "a", Target: "b", Scope: "c"}
	submission.Entries = append(submission.Entries, must[promotion.Signed](t)(promotion.Sign(e, keyOf("bob"))))
	r.write("bob", verdict(promotion.Erase, must[[]Written](t)(r.submit(submission, nil))[1].Entry))
	testrig.Equal(t, "erased entries", r.intact().Erased, 2)
}

func TestAnImportIsNeverAVerdict(t *testing.T) {
	e := promotion.Entry{Space: "main", Verdict: &promotion.Judgment{Act: promotion.Withdraw}, Import: &promotion.Import{Format: "magpie", Line: envelope.Hash{1}}}
	_, err := promotion.Inspect(e, promotion.Contents{})
	testrig.Refused(t, err, refusal.BadEntry)
}

func TestEvidenceThatAnotherSeatReliesOnTakesAnApproverToErase(t *testing.T) {
	r := newRig(t)
	log := exhibit(strings.Repeat("a long log\n", 1000))
	first := r.write("carol", func(d *promotion.Draft) { d.Evidence(log, promotion.Filing{}, "") })
	r.promote(sailang.Fields{Claim: "it fails"}, promotion.Filing{}, log)
	_, err := r.try("carol", verdict(promotion.Erase, first.Entry))
	testrig.Refused(t, err, refusal.NotAllowed)

	before := len(r.export(""))
	r.write("dave", func(d *promotion.Draft) { d.Evidence(log, promotion.Filing{Scope: "another"}, "") })
	testrig.Equal(t, "exported twice", len(r.export(""))-before > 5000, false)
	r.intact()
}

func TestErasingARecordAsEvidenceNamesItsMailToo(t *testing.T) {
	r := newRig(t)
	subject := r.show(r.promote(sailang.Fields{Kind: sailang.Goal, Claim: "ship"}, promotion.Filing{}))
	text := must[Content](t)(r.Content("main", subject.Claim.ID)).Bytes
	twin := r.write("lead", func(d *promotion.Draft) { d.Evidence(promotion.ExhibitOf(text), promotion.Filing{}, "") })
	r.write("lead", verdict(promotion.Erase, twin.Entry))
	testrig.Equal(t, "mail", fmt.Sprint(r.ErasedMail("main", twin.Entry)), fmt.Sprint(ErasedMail{Claims: []envelope.Hash{subject.Entries[0].Record.Promotion.Envelope}}, nil))
	r.intact()
}
