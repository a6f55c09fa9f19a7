package ledger

import (
	"slices"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/internal/erasure"
	"github.com/saipost/saipost/promotion/internal/index"
)

// ErasedMail is the promoted mail that holds what was erased.
type ErasedMail struct {
	Claims   []envelope.Hash // the envelopes whose proof went with the content
	Evidence []envelope.Hash // those whose parts carried it
}

// ErasedMail returns the mail that must expire with the content of an entry. Only an approver's erasure reaches
// the mail of other seats.
func (l *Ledger) ErasedMail(space string, target envelope.Hash) (ErasedMail, error) {
	return read(l, space, func(r *reader) (mail ErasedMail, _ error) {
		erased, _ := r.ByID(target)
		for _, digest := range erased.Contents() {
			for e := range r.Entries(r.Naming(digest)) {
				if e.Record != nil && e.Record.Promotion != nil && r.Erased(e.Record.Promotion.Proof) {
					mail.Claims = appendNew(mail.Claims, e.Record.Promotion.Envelope)
				}
				if e.Is(promotion.Evidence) && e.Record.Content == digest {
					mail.Evidence = r.appendCarriers(mail.Evidence, *e.Record)
				}
			}
		}
		return mail, nil
	})
}

func appendNew(ids []envelope.Hash, id envelope.Hash) []envelope.Hash {
	if slices.Contains(ids, id) {
		return ids
	}
	return append(ids, id)
}

func (r *reader) appendCarriers(ids []envelope.Hash, evidence promotion.Record) []envelope.Hash {
	position, erased := r.ErasedAt(evidence.Content)
	if !erased {
		return ids
	}
	for _, claim := range r.Citing(evidence.Digest) {
		if claim.Record.Promotion != nil && claim.Position < position && r.Binds(r.At(position).Seat, claim.Seat) {
			ids = appendNew(ids, claim.Record.Promotion.Envelope)
		}
	}
	return ids
}

func (r *reader) barredTo(e index.Entry) (names []string) {
	if e.Record == nil || !r.Erased(e.Record.Content) {
		return nil
	}
	for _, seat := range r.Seats.Seats() {
		if r.Seats.Member(seat.Name, r.Name) && r.Barred(e.Record.Content, seat.Name) {
			names = append(names, seat.Name)
		}
	}
	return names
}

// Erased reports whether an entry of any space has lost content to an erasure.
func (l *Ledger) Erased(id envelope.Hash) (bool, error) {
	return read(l, "", func(r *reader) (bool, error) {
		e, _ := r.Anywhere(id)
		return slices.ContainsFunc(e.Contents(), index.In(r.View, e.Space).Erased), nil
	})
}

// Blank overwrites with zeros whatever data has of a text that was erased, and reports whether it had any.
func (l *Ledger) Blank(key envelope.SigningKey, data []byte) (found bool, err error) {
	_, err = read(l, "", func(r *reader) (struct{}, error) {
		found = erasure.Blank(r.View, key, data) || found
		return struct{}{}, nil
	})
	return found, err
}

// IntendAgain notes every erasure of the log as unfinished. It is for a copy of an office, which may have been
// taken between an erasure and the expiry of its mail.
func (l *Ledger) IntendAgain() error {
	intents, err := read(l, "", func(r *reader) ([]Intent, error) {
		return index.Map(r.All(index.Erasures(r.View)), func(e index.Entry) Intent { return intentOf(e.Entry, e.ID) }), nil
	})
	if err != nil {
		return err
	}
	return l.intend(intents)
}
