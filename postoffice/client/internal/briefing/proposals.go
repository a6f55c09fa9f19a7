package briefing

import (
	"slices"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/promotion/recall"
)

// standInSpan is how long a proposal that nobody answers is shown without the item that it would replace.
const standInSpan = 7 * 24 * time.Hour

// givesWay reports whether a proposed replacement is shown in place of a claim or a memory. Any seat can propose one,
// so it must be recent, be unopposed, and name the item on its line. A decision never gives way.
func (in Input) givesWay(item recall.Item) bool {
	_, canBeNamed := envelope.ParseHash(item.ID)
	if len(item.Proposals) == 0 || len(item.ProposedFor) > 0 || item.Decides() || !canBeNamed {
		return false
	}
	return slices.ContainsFunc(in.Disputed.Items, func(proposal recall.Item) bool {
		unopposed := len(proposal.DisputedBy)+len(proposal.Proposals) == 0
		recent := in.At.Sub(proposal.At) < standInSpan
		return unopposed && recent && slices.Equal(proposal.ProposedFor, []string{item.ID})
	})
}
