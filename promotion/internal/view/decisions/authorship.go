package decisions

import (
	"reflect"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/decision"
	"github.com/saipost/saipost/promotion/internal/index"
)

func (h history) mapsOf(source envelope.Hash) derived.Key { return h.List(source.String(), "maps") }

func mandateOf(r *index.Reader, grounds decision.Grounds) (decision.Mandate, error) {
	return grounds.Mandate(func(id envelope.Hash) (decision.Map, bool, error) {
		e, _ := r.ByID(id)
		if !e.Is(promotion.Authorship) {
			return decision.Map{}, false, refusal.BadAuthorship.New("%s is not an authorship map", id.Short()).WithHint("Declare one with `saipost decision source`.")
		}
		return *e.Record.Map, r.Approver(e.Seat), nil
	})
}

// authorship gives a source one map. Only an approver's may follow an agent's.
func (g gate) authorship() (*index.Entry, error) {
	source, m := g.E.Record.Digest, *g.E.Record.Map
	if m.SpeaksForUser() && !g.Approver(g.E.Seat) {
		return nil, refusal.NotAllowed.New("only an approver declares a segment to be the user's")
	}
	for e := range g.Entries(g.h.mapsOf(source)) {
		switch {
		case g.Approver(g.E.Seat) && !g.Approver(e.Seat), g.Revoked(e):
		case reflect.DeepEqual(*e.Record.Map, m):
			return &e, nil
		default:
			return nil, refusal.BadAuthorship.New("the source has a map already, in entry %s", e.ID.Short()).WithHint("Cite that one.")
		}
	}
	holder, held := g.First(g.Naming(source))
	if !g.Has(g.EvidenceOf(source)) || held && holder.Record != nil && holder.Record.Content == source && holder.Record.Size != m.Length {
		return nil, refusal.BadAuthorship.New("the space has no evidence of %d bytes with the digest %s", m.Length, source.Short())
	}
	if m.Host == nil || m.Host.Digest == (envelope.Hash{}) || g.Body == nil {
		return nil, nil
	}
	host, _ := g.Content(m.Host.Digest)
	if m.Length > len(host)-m.Host.Start || envelope.HashOf(host[m.Host.Start:][:m.Length]) != source {
		return nil, refusal.BadAuthorship.New("the space lacks the host record's exact bytes, or the source is not at that place in them").
			WithHint("A host record that holds a credential is withheld. Cut one that does not.")
	}
	return nil, nil
}
