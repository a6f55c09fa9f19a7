package ledger

import (
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/standing"
)

// Why is a claim's standing under one policy, with the reasons in codes and in words.
type Why struct {
	standing.Outcome
	Explanation standing.Explanation `json:"explanation"`
	Statement   string               `json:"statement"`
	Erased      bool                 `json:"erased"`
	Space       string               `json:"space"`
	Checkpoint  Checkpoint           `json:"checkpoint"` // the history that it is a function of
}

// Why resolves a claim at the newest checkpoint.
func (l *Ledger) Why(space, typed, typedPolicy string) (Why, error) {
	policy, err := standing.ParsePolicy(typedPolicy)
	if err != nil {
		return Why{}, err
	}
	return read(l, space, func(r *reader) (Why, error) {
		claim, err := r.FindClaim(typed)
		if err != nil {
			return Why{}, err
		}
		why := Why{Outcome: standing.Resolve(r, policy, claim), Space: space, Checkpoint: checkpointOf(r.View)}
		why.Explanation = standing.Explain(why.Outcome)
		for e := range r.Entries(r.Named(promotion.Claim, claim)) {
			why.Statement, why.Erased = r.item(e).Text, lostItsText(r.View, e)
			if e.Record.Untyped == "" {
				break
			}
		}
		return why, nil
	})
}
