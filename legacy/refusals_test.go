package legacy

import (
	"slices"
	"strings"
	"testing"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
)

func TestAnAccountKeepsItsOrder(t *testing.T) {
	fields := sample()
	fields.Worked.Evidence = slices.SortedFunc(slices.Values(hashes("x", "y")), compareHashes)
	low, high := fields.Worked.Evidence[0].String(), fields.Worked.Evidence[1].String()
	text := string(build(t, fields).Bytes())
	lines := strings.Split(text, "\n")
	for want, edit := range map[refusal.Code]*strings.Replacer{
		refusal.LegacyDuplicateField: strings.NewReplacer(lines[2], lines[1]),
		refusal.LegacyFieldOrder:     strings.NewReplacer(lines[1], lines[2], lines[2], lines[1]),
		refusal.LegacyEvidenceOrder:  strings.NewReplacer(low, high, high, low),
	} {
		_, err := Parse([]byte(edit.Replace(text)))
		testrig.Refused(t, err, want)
	}
}

func TestAnAccountComesOnlyAsOne(t *testing.T) {
	keys := ring{"ann": {envelope.NewSecret(), envelope.NewSecret()}}
	for want, h := range map[refusal.Code]envelope.Header{
		refusal.LegacyWrongKind:  {Kind: envelope.Warning, Topic: Topic},
		refusal.LegacyWrongTopic: {Kind: Kind, Topic: "ci"},
	} {
		h.From, h.To, h.Created = "ann", "ann", noon
		sealed, err := envelope.Seal(h, build(t, sample()).Bytes(), envelope.NewSigningKey(keys["ann"].Signing), keys.Keys("ann").Sealing[0])
		testrig.Must(t, err)
		_, err = Prove(keys.open(t, sealed.Bytes()))
		testrig.Refused(t, err, want)
	}
}

func TestAViewRefusesBoundsThatItCannotKeep(t *testing.T) {
	s := shelve(history(t, 1)...)
	for want, edit := range map[refusal.Code]func(*Query){
		refusal.LegacyBadEntryBound:        func(q *Query) { q.MaxEntries = 0 },
		refusal.LegacyBadByteBound:         func(q *Query) { q.MaxBytes = minBytes - 1 },
		refusal.LegacyBadContinuation:      func(q *Query) { q.After = "page 2" },
		refusal.LegacyContextBoundTooSmall: func(q *Query) { q.MaxBytes, q.Scope = minBytes, strings.Repeat("x", minBytes) },
		refusal.LegacyContextEntryTooLarge: func(q *Query) { q.MaxBytes = 3 * minBytes },
	} {
		q := query()
		edit(&q)
		_, err := s.view(q)
		testrig.Refused(t, err, want)
	}
}
