package ledgers

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/decision"
	"github.com/saipost/saipost/promotion/recall"
	"github.com/saipost/saipost/promotion/standing"
)

const (
	documents = 200
	// stint is how many entries team.work adds.
	stint = 20
)

// team writes what a ledger holds, and remembers what can be asked of it.
type team struct {
	writer
	items     int // claims, decisions and memories so far, each with a word of its own
	revisions int
	claims    []envelope.Hash
	unchecked []promotion.Judgment // of links that the last seat wrote
}

func (t *team) itemText() string {
	t.items++
	return ownWord(t.items-1) + " " + t.words(12)
}

// claim adds three entries: evidence, its link, and the claim.
func (t *team) claim(d *promotion.Draft) error {
	text := t.itemText()
	log := promotion.ExhibitOf([]byte(text + "\n" + t.words(24)))
	record, err := sailang.Build(sailang.Fields{Claim: text, Evidence: []envelope.Hash{log.Digest()}}.WithDefaults(d.Seat, time.Now()))
	if err == nil {
		d.Claim(record, t.words(5), promotion.Filing{}, []promotion.Exhibit{log})
		t.claims = append(t.claims, record.ID())
	}
	return err
}

func (t *team) remember(d *promotion.Draft) string {
	return d.Record(promotion.Record{Class: promotion.Memory, Memory: &promotion.Remembered{Class: recall.Episodic}}, &promotion.Prose{Text: t.itemText()}, "").String()
}

// work adds three claims, two checks of another seat's, five memories, a link between two, two decisions and a revision.
func (t *team) work(d *promotion.Draft) error {
	for range 3 {
		if err := t.claim(d); err != nil {
			return err
		}
		t.remember(d)
	}
	d.Link(promotion.Link{Relation: standing.Relates, Source: t.remember(d), Target: t.remember(d), Scope: promotion.DefaultScope}, "")
	for range 2 {
		event := decision.Event{Type: decision.Decision, Birth: decision.Asserted}
		d.Record(promotion.Record{Class: promotion.Decision, Event: &event}, &promotion.Prose{Text: t.itemText()}, "")
		if len(t.unchecked) == 0 { // the first seat has nobody to check
			t.remember(d)
			continue
		}
		d.Verdict(t.unchecked[0], "")
		t.unchecked = t.unchecked[1:]
	}
	name, base := fmt.Sprintf("notes/%d.md", t.revisions%documents), int64(t.revisions/documents)
	d.Record(promotion.Record{Class: promotion.Document, Name: name, Base: base}, &promotion.Prose{Text: t.words(100)}, "")
	t.revisions++
	return nil
}

// shift is one seat's submission of some stints. The next seat checks its evidence.
func (t *team) shift(d *promotion.Draft, stints int) (promotion.Submission, error) {
	for range stints {
		if err := t.work(d); err != nil {
			return promotion.Submission{}, err
		}
	}
	submission, err := d.Submission()
	t.unchecked = nil
	for i := 0; i < len(submission.Entries) && err == nil; i++ {
		if i%stint != 0 && i%stint != 4 { // the evidence of a stint's first two claims, which its link follows
			continue
		}
		var evidence promotion.Entry
		if err = json.Unmarshal(submission.Entries[i].Text, &evidence); err == nil {
			t.unchecked = append(t.unchecked, promotion.Judgment{Act: promotion.Check, Target: submission.Entries[i+1].ID(), Digest: evidence.Record.Digest})
		}
	}
	return submission, err
}
