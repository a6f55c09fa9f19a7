package web

import (
	"slices"

	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/promotion/decision"
	"github.com/saipost/saipost/sainote"
)

type decisionsPage struct {
	paged[decided]
	Epoch, Newest  int64
	Earlier, Later int64
}

type decided struct {
	decision.Detail
	Heading string // of its section, if it is the first of that on the page
	Moved   bool   // by the event of this very epoch
}

func (v *visit) decisions(l client.Ledger) (p decisionsPage, err error) {
	h, err := l.Handoff(v.ctx, nil)
	p.Newest = h.Epoch
	epoch := v.number("epoch")
	if err == nil && v.Param("epoch") != "" && epoch != h.Epoch {
		h, err = l.Handoff(v.ctx, &epoch)
	}
	if err != nil {
		return p, err
	}
	p.Epoch, p.Earlier, p.Later = h.Epoch, max(0, h.Epoch-1), min(p.Newest, h.Epoch+1)
	var all []decided
	for _, section := range sainote.Sections() {
		for _, d := range slices.Backward(h.Details) {
			if sainote.Section(d) == section {
				moved := slices.ContainsFunc(slices.Concat(d.Moves, d.Invalidated), func(m decision.Move) bool { return m.Epoch == h.Epoch })
				all = append(all, decided{d, section, moved || d.Epoch == h.Epoch})
			}
		}
	}
	p.paged = pageOf(v, all)
	for i := len(p.Items) - 1; i > 0; i-- {
		if p.Items[i].Heading == p.Items[i-1].Heading {
			p.Items[i].Heading = ""
		}
	}
	return p, err
}

// sealOf names the look of a decision. Only a check that was signed here, and still stands, looks checked.
func sealOf(d decision.Detail) string {
	switch {
	case d.Status.Overturned():
		return "overturned"
	case d.UnderReview || d.Status == decision.Disputed || len(d.DisputedBy) > 0 || d.SetAside != "":
		return "doubted"
	case d.Claimed || d.Lapsed || d.SelfRatified || d.UnderRevokedKey():
		return "open"
	case d.Status == decision.Validated:
		return "checked"
	case d.Status == decision.Ratified:
		return "declared"
	}
	return "open"
}
