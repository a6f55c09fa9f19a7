package ledger

import (
	"testing"

	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/internal/index"
	"github.com/saipost/saipost/promotion/standing"
)

func TestAPartysRatificationIsRefusedButALogWithOneVerifies(t *testing.T) {
	for _, party := range []string{"alice", "bob"} { // the sender and the promoter
		r := newRig(t)
		claim := r.promote(sailang.Fields{Claim: "it is up"}, promotion.Filing{}, exhibit("a log"))
		for _, seat := range []string{party, "lead"} {
			r.place(seat, roster.Placing{Group: new("one-vendor")})
		}
		ratify := verdict(promotion.Ratify, r.show(claim).Entries[0].ID)
		_, err := r.try("lead", ratify)
		testrig.Refused(t, err, refusal.NotIndependent)

		r.writeUngated("lead", ratify)
		r.intact()
		r.stands(claim, "v5", standing.Supported)
		r.stands(claim, "", standing.Conjectured)
	}
}

// writeUngated appends one entry that has no content, as an office with other demands would.
func (r *rig) writeUngated(seat string, write func(*promotion.Draft)) {
	d := draft(seat, "main")
	write(d)
	submission := must[promotion.Submission](r.t)(d.Submission())
	signed := must[promotion.Screened](r.t)(promotion.Screen(submission)).Entries()[0].Signed()
	testrig.Must(r.t, r.update(r.office(), false, func(c commit) error {
		return emit(c.tx, index.Leaf{At: now, Number: c.log.In("main").Count() + 1, Entry: &signed}, nil)
	}))
}
