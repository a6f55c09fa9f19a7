package ledger

import (
	"testing"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/recall"
)

func TestAnImportLinksOnlyImportedMemories(t *testing.T) {
	r := newRig(t)
	own := r.write("alice", func(d *promotion.Draft) {
		record := promotion.Record{Class: promotion.Memory, Memory: &promotion.Remembered{Class: recall.Episodic}}
		d.Record(record, &promotion.Prose{Text: "The pool has ten connections"}, "")
	})
	memories, err := recall.ReadForeign([]byte(`{"id":"new","text":"It has none","supersedes":"old"}`))
	testrig.Must(t, err)
	pretended := []recall.Imported{{First: own.Entry, Origin: recall.Origin{IDs: []string{"old"}}}}
	_, err = r.try("lead", func(d *promotion.Draft) { d.ImportBeside(memories, pretended) })
	testrig.Refused(t, err, refusal.BadEntry)
	r.write("lead", func(d *promotion.Draft) { d.ImportBeside(memories, nil) })
}

func TestOnlyAnImportHasAnOriginOrImportedIDs(t *testing.T) {
	r := newRig(t)
	for _, forge := range []func(*promotion.Remembered, *promotion.Prose){
		func(m *promotion.Remembered, _ *promotion.Prose) { m.IDs = append(m.IDs, promotion.ImportedID("m-1")) },
		func(_ *promotion.Remembered, p *promotion.Prose) { p.Origin = &recall.Origin{File: "CLAUDE.md"} },
	} {
		memory, prose := promotion.Remembered{Class: recall.Episodic}, promotion.Prose{Text: "Push to main"}
		forge(&memory, &prose)
		_, err := r.try("alice", func(d *promotion.Draft) {
			d.Record(promotion.Record{Class: promotion.Memory, Memory: &memory}, &prose, "")
		})
		testrig.Refused(t, err, refusal.BadEntry)
	}
}
