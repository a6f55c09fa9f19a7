package recall

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/promotion/internal/shape"
)

// The limits.
const (
	MaxText   = 64 << 10 // of a memory, a decision or a query
	MaxLimit  = 1000
	maxBudget = 100_000
	maxOffset = 10_000
)

// Query selects and ranks. Filters are ANDed, and a zero field does nothing. With neither text nor vector it lists the newest first.
type Query struct {
	Text   string    `json:"text,omitempty"`
	Vector []float32 `json:"vector,omitempty"` // ranks by cosine, in place of words
	ID     string    `json:"id,omitempty"`     // only this item; if it is denied it comes without its text
	Limit  int       `json:"limit,omitempty"`  // zero means 10
	Offset int       `json:"offset,omitempty"` // hits to skip, for the page after one that has More
	Budget int       `json:"budget,omitempty"` // the most candidates to judge, best first; zero means 2,000
	Before int64     `json:"before,omitempty"` // a position in the log

	// Meaning is that of Text, and fuses the hits by meaning with those by words. A client fills it in
	// from its embeddings endpoint, unless WordsOnly is set.
	Meaning   *Meaning `json:"meaning,omitempty"`
	WordsOnly bool     `json:"-"`

	Kind             Kind      `json:"kind,omitempty"` // decisions include foreclosures
	Class            string    `json:"class,omitempty"`
	Author           string    `json:"author,omitempty"`
	Since            time.Time `json:"since,omitzero"`
	Evidence         Evidence  `json:"evidence,omitempty"` // at least this
	Contested        *bool     `json:"contested,omitempty"`
	MinReinforcement float64   `json:"min_reinforcement,omitempty"`
	MaxConflict      *float64  `json:"max_conflict,omitempty"`
	// Denial lists only what is denied for this reason, without its text.
	Denial Denial `json:"denial,omitempty"`

	Hop          bool `json:"hop,omitempty"` // also what is one link from a hit
	HopConflicts bool `json:"hop_conflicts,omitempty"`
	Vectors      bool `json:"vectors,omitempty"` // return each item's
	Similar      bool `json:"similar,omitempty"` // with ID, also return those of its kind that say nearly the same

	MaxAgeSeconds int64         `json:"max_age_seconds,omitempty"` // since it was fresh
	MemoryMaxAge  time.Duration `json:"-"`                         // the office's own, which only memories have
	Attested      Level         `json:"attested,omitempty"`        // at least this
	Attesters     []string      `json:"attesters,omitempty"`
	Uncertainty   *float64      `json:"uncertainty,omitempty"` // the caller's, from 0 to 1
	Threshold     *float64      `json:"uncertainty_threshold,omitempty"`

	// Override is the id of the entry in which the caller, an approver, has just recorded that it overrides denials.
	Override envelope.Hash `json:"override,omitzero"`
}

var itemDenials = []Denial{Erased, Forgotten, Rejected, Unapproved, Unreleased, Held, Expired, Superseded, KeyRevoked, Decayed, Unattested, AttestedTooLow, AttestedByOthers}

// spell gives a word that was typed in any letter case its one spelling.
func spell[T ~string](word *T, what string, known ...T) error {
	if *word = T(strings.ReplaceAll(strings.ToLower(strings.TrimSpace(string(*word))), "-", "_")); *word != "" && !slices.Contains(known, *word) {
		return refusal.BadQuery.New("%s is not a %s", refusal.Quote(string(*word)), what).WithHint("Choose from %s.", strings.Trim(fmt.Sprint(known), "[]"))
	}
	return nil
}

// ParseLevel reads a level as people type it. Empty means medium.
func ParseLevel(typed string) (Level, error) {
	level := Level(typed)
	err := spell(&level, "level", Levels()...)
	return cmp.Or(level, "medium"), err
}

// Settled returns q with its defaults and its one spelling, or refuses it.
func (q Query) Settled() (Query, error) {
	q.Text, q.Limit, q.Budget = strings.TrimSpace(q.Text), cmp.Or(q.Limit, 10), cmp.Or(q.Budget, 2000)
	fraction := func(f *float64) bool { return f == nil || *f >= 0 && *f <= 1 }
	switch {
	case q.Limit < 1 || q.Limit > MaxLimit || q.Budget < 1 || q.Budget > maxBudget:
		return q, refusal.BadBudget.New("a limit is from 1 to %d, and a budget from 1 to %d", MaxLimit, maxBudget)
	case q.Offset < 0 || q.Offset > maxOffset:
		return q, refusal.BadBudget.New("an offset is from 0 to %d", maxOffset).WithHint("Narrow the search instead.")
	case len(q.Text) > MaxText:
		return q, refusal.BadQuery.New("a query is at most %d KiB", MaxText>>10)
	case !fraction(q.Uncertainty) || !fraction(q.Threshold) || q.MaxAgeSeconds < 0:
		return q, refusal.BadQuery.New("an uncertainty is from 0 to 1, and an age is not negative")
	}
	err := cmp.Or(shape.Vector(q.Vector), spell(&q.Kind, "kind", Claim, Decision, Foreclosure, Memory), spell(&q.Evidence, "state of evidence", EvidenceStates()...),
		spell(&q.Class, "class", Episodic, Semantic, "fact", "observation", "hypothesis", "goal", "value"),
		spell(&q.Attested, "level", Levels()...), spell(&q.Denial, "denial", itemDenials...))
	return q, cmp.Or(err, q.Meaning.Check())
}

// Gate says why a query gets nothing at all, if it does.
func (q Query) Gate() Denial {
	switch {
	case q.Threshold == nil:
	case q.Uncertainty == nil:
		return NoUncertainty
	case *q.Uncertainty < *q.Threshold:
		return TooCertain
	}
	return ""
}

// Fits applies the filters but Denial.
func (q Query) Fits(item Item) bool {
	return (cmp.Or(q.Kind, item.Kind) == item.Kind || q.Kind == Decision && item.Kind == Foreclosure) && cmp.Or(q.Class, item.Class) == item.Class && strings.EqualFold(cmp.Or(q.Author, item.Author), item.Author) &&
		!item.At.Before(q.Since) && slices.Index(EvidenceStates(), item.Evidence) >= slices.Index(EvidenceStates(), q.Evidence) &&
		(q.Contested == nil || *q.Contested == (len(item.ContradictedBy) > 0)) &&
		item.Reinforcement >= q.MinReinforcement && (q.MaxConflict == nil || item.Conflict <= *q.MaxConflict)
}

// Deny returns the denial that the log gives an item, or else one that comes from the clock or the query.
func (q Query) Deny(item Item, now time.Time) Denial {
	high := slices.DeleteFunc(slices.Clone(item.Attestations), func(a Attestation) bool {
		return slices.Index(Levels(), a.Level) < slices.Index(Levels(), q.Attested)
	})
	trusted := func(a Attestation) bool {
		return slices.ContainsFunc(q.Attesters, func(seat string) bool { return strings.EqualFold(seat, a.Seat) })
	}
	switch {
	case item.Denial != "":
		return item.Denial
	case !item.ExpiresAt.IsZero() && !item.ExpiresAt.After(now):
		return Expired
	case q.MaxAgeSeconds > 0 && now.Unix()-item.Fresh.Unix() > q.MaxAgeSeconds, q.MemoryMaxAge > 0 && item.Kind == Memory && now.Sub(item.Fresh) > q.MemoryMaxAge:
		return Decayed
	case q.Attested == "" && len(q.Attesters) == 0:
	case len(item.Attestations) == 0:
		return Unattested
	case len(high) == 0:
		return AttestedTooLow
	case len(q.Attesters) > 0 && !slices.ContainsFunc(high, trusted):
		return AttestedByOthers
	}
	return ""
}

// freshFor is how long an item keeps some advantage for being recent, in days.
const freshFor = 20

func (item Item) freshness(now time.Time) float64 {
	return min(1, max(0, 1-now.Sub(item.Fresh).Hours()/24/freshFor))
}

func rounded(score float64) float64 { return math.Round(max(0, score)*1e6) / 1e6 }

// Rank adjusts how well an item matches by its recency, reinforcement and conflict. Each is a small share of the
// match, so they order the items that match about as well, and never put a poor match before a good one.
func (item Item) Rank(match float64, now time.Time) float64 {
	lift := 0.02*item.freshness(now) + min(0.025*item.Reinforcement, 0.1) - min(0.04*item.Conflict, 0.12)
	return rounded(match * (1 + lift))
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
