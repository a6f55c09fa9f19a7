package client

import (
	"context"
	"slices"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/internal/op"
	"github.com/saipost/saipost/promotion"
)

// Erasure says how far an erasure reaches. With the zero value it is refused, as COPIES_REMAIN, if other
// entries of the space hold the text.
type Erasure struct {
	Reason string
	// Only, if set, is the words that must go from the space. The entry itself loses all its content.
	Only string
	// Copies erases those other entries too, all or none. It never takes the current revision of a document.
	Copies bool
	// KeepCopies erases the entry alone. Its text may then stand elsewhere, and be entered again.
	KeepCopies bool
}

// Erased is the result of an erasure.
type Erased struct {
	Recorded
	Copies []envelope.Hash `json:"copies"` // the other entries that were erased
}

// Erase removes for good the content of what an id stands for, unless other entries hold its text.
// The log still verifies.
func (l Ledger) Erase(ctx context.Context, id, reason string) (Recorded, error) {
	erased, err := l.EraseWith(ctx, id, Erasure{Reason: reason})
	return erased.Recorded, err
}

// EraseWith is Erase with a choice of what becomes of the copies.
func (l Ledger) EraseWith(ctx context.Context, id string, how Erasure) (Erased, error) {
	if how.KeepCopies && (how.Copies || how.Only != "") {
		return Erased{}, refusal.Usage.New("an erasure that keeps the copies looks for none").
			WithHint("Give --keep-copies without --copies and --only.")
	}
	d, subject, err := l.draftOn(ctx, id)
	if err != nil {
		return Erased{}, err
	}
	var targets []envelope.Hash
	for _, e := range slices.Backward(subject.Entries) {
		targets = append(targets, e.ID)
	}
	copies := op.List[envelope.Hash]{Items: []envelope.Hash{}}
	if how.Copies {
		asked := op.Copies{InSpace: op.InSpace{Space: d.Space}, Targets: targets, Only: how.Only}
		if copies, err = call(ctx, l.client, op.ListCopies, asked); err != nil {
			return Erased{}, err
		}
	}
	d.Erase(targets, promotion.Erasing{Only: how.Only, Copies: copies.Items, KeepCopies: how.KeepCopies}, how.Reason)
	recorded, err := l.record(ctx, d)
	return Erased{recorded, copies.Items}, err
}
