package recall

import (
	"math"
	"time"
)

// freshFor is how long an item keeps some advantage for being recent, in days.
const freshFor = 20

func (item Item) freshness(now time.Time) float64 {
	return min(1, max(0, 1-now.Sub(item.Fresh).Hours()/24/freshFor))
}

func rounded(score float64) float64 { return math.Round(max(0, score)*1e6) / 1e6 }

// Rank adjusts how well an item matches by its recency, reinforcement and conflict.
func (item Item) Rank(match float64, now time.Time) float64 {
	return rounded(match + 0.2*item.freshness(now) + min(0.05*item.Reinforcement, 0.25) - min(0.08*item.Conflict, 0.4))
}

// Ripeness advises, from 0 to 1, how far an episodic memory deserves consolidating. It decides nothing.
func (item Item) Ripeness(now time.Time) float64 {
	if item.Class != Episodic {
		return 0
	}
	vouched := 0.0
	if item.Evidence == Checked {
		vouched = 1
	} else if len(item.Attestations) > 0 {
		vouched = 0.6
	}
	return rounded(0.4*float64(min(item.Recalls, 5))/5 + 0.25*item.freshness(now) + 0.2*vouched + 0.15)
}
