package promotion

import (
	"bytes"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/keys"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
)

func TestTheGateDecidesAsSAIMAILs(t *testing.T) {
	officeKey, private := envelope.NewSigningKey(envelope.Secret{1}), map[string]keys.Identity{}
	founding, err := roster.Found(officeKey, time.Time{})
	testrig.Must(t, err)
	seats, err := roster.Verify([]roster.Statement{founding})
	testrig.Must(t, err)
	for name, file := range testrig.Decode[struct{ Seats map[string]json.RawMessage }](t, testrig.Vector(t, "promotion/keys.json")).Seats {
		imported, err := keys.ReadImport(bytes.NewReader(file))
		testrig.Must(t, err)
		enrolment, _, err := seats.Enrol(roster.Seat{Name: name, PublicKeys: imported.Public}, officeKey, time.Time{})
		testrig.Must(t, err)
		seats, err = seats.With([]roster.Statement{enrolment})
		testrig.Must(t, err)
		private[name] = imported.Private
	}
	for _, c := range testrig.Lines[struct {
		Name, Reason, Container string
		Code                    refusal.Code
		Proposal                map[string]json.RawMessage
	}](t, testrig.Vector(t, "promotion/cases.jsonl")) {
		t.Run(c.Name, func(t *testing.T) {
			parsed, err := envelope.Parse([]byte(c.Container))
			testrig.Must(t, err)
			verified, err := parsed.Verify(seats)
			testrig.Must(t, err)
			opened, err := verified.Open(seats, private["bob"].Opening()...)
			testrig.Must(t, err)
			d := Draft{Space: "main", Seat: "bob", Key: envelope.NewSigningKey(envelope.Secret{})}
			d.Promote(opened, c.Reason, Filing{}, nil)
			submission, errDraft := d.Submission()
			proposal, _, err := Propose(opened, c.Reason)
			if c.Code != "" {
				testrig.Refused(t, err, c.Code)
				testrig.Refused(t, errDraft, c.Code)
				return
			}
			screened, errScreen := Screen(submission)
			testrig.Must(t, errors.Join(err, errDraft, errScreen))
			testrig.Must(t, Prove(screened.Entries()[len(screened.Entries())-1].Entry(), screened.Contents(), seats))
			got, err := json.Marshal(proposal)
			testrig.Must(t, err)
			for field, want := range c.Proposal {
				testrig.Equal(t, field, unescaped(t, testrig.Decode[map[string]json.RawMessage](t, got)[field]), unescaped(t, want))
			}
		})
	}
}

func unescaped(t *testing.T, value json.RawMessage) string {
	if value[0] == '"' {
		return `"` + testrig.Decode[string](t, value)
	}
	return string(value)
}

func TestEvidenceSurvivesBeingCutIntoParts(t *testing.T) {
	for _, size := range []int{0, 1, partSize, partSize + 1, 3 * partSize} {
		data := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{}).Read(data)
		x, other := ExhibitOf(data), ExhibitOf([]byte("another"))
		parts := slices.Concat(x.Parts(), x.Parts(), other.Parts())
		slices.Reverse(parts)
		for _, part := range parts {
			testrig.Equal(t, "fits an envelope", len(part) <= envelope.MaxPayload, true)
		}
		got, here := Assemble([]envelope.Hash{x.Digest()}, parts)[0].Bytes()
		testrig.Equal(t, "whole", here && bytes.Equal(got, data), true)
		if size > 0 {
			spoilt := x.Parts()
			spoilt[0][len(spoilt[0])-1] ^= 1
			for _, parts := range [][][]byte{spoilt, x.Parts()[1:]} {
				_, here := Assemble([]envelope.Hash{x.Digest()}, parts)[0].Bytes()
				testrig.Equal(t, "taken for whole", here, false)
			}
		}
	}
}

func TestFilingTakesNamesAsPeopleTypeThem(t *testing.T) {
	got, err := Filing{Domain: "external-report", Scope: " ci "}.settled("")
	testrig.Must(t, err)
	testrig.Equal(t, "filing", got, Filing{"ExternalReport", "ci", "ExternalSource"})
	_, err = Filing{Domain: "Interpetation"}.settled("")
	testrig.Refused(t, err, refusal.BadDomain)
	testrig.Equal(t, "hint", strings.HasPrefix(refusal.From(err).Hint, "Nearest names: Interpretation"), true)
}

func TestANonceCannotLookLikeACredential(t *testing.T) {
	d := Draft{Space: "main", Seat: "bob", Key: envelope.NewSigningKey(envelope.Secret{})}
	d.Evidence(ExhibitOf(nil), Filing{}, "")
	submission, err := d.Submission()
	testrig.Must(t, err)
	nonce := testrig.Decode[Entry](t, submission.Entries[0].Text).Nonce
	testrig.Equal(t, "32 hex digits", len(nonce) == 32 && strings.Trim(nonce, "0123456789abcdef") == "", true)
}
