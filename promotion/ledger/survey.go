package ledger

import (
	"slices"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/promotion/internal/index"
	"github.com/saipost/saipost/promotion/internal/view/documents"
	"github.com/saipost/saipost/promotion/internal/view/memories"
	"github.com/saipost/saipost/promotion/recall"
)

// changeEntries is how many of a space's newest entries are read for what has changed.
const changeEntries = 1000

// Surveying asks for a survey.
type Surveying struct {
	Since        int64 // the position from which changes are wanted; zero means none
	Want         int   // of each shortlist
	MemoryMaxAge time.Duration
	Now          time.Time
}

// Survey gathers what a briefing chooses from. It reads a bounded number of entries, and no search file.
func (l *Ledger) Survey(space string, q Surveying) (recall.Survey, error) {
	return read(l, space, func(r *reader) (recall.Survey, error) {
		v := memories.NewSurveyor(&r.Reader, recall.Query{MemoryMaxAge: q.MemoryMaxAge}, q.Now)
		survey := recall.Survey{
			Space: space, Size: r.Size(), Changes: []recall.Change{},
			Decisions: v.Best(recall.Decision, q.Want), RuledOut: v.Best(recall.Foreclosure, q.Want),
			Claims: v.Best(recall.Claim, q.Want), Memories: v.Best(recall.Memory, q.Want),
			Disputed: v.Disputed(q.Want),
		}
		survey.Size = max(survey.Size, 1) // an empty log's first leaf is a statement, so nothing is missed
		if q.Since > 0 {
			r.addChanges(&survey, v, q.Since)
		}
		return survey, r.Unreached
	})
}

// newestSince returns the positions of the space's last entries from one on, and whether there are more before those.
// A list is read only forward, so it widens its reach until that has enough.
func (r *reader) newestSince(since int64) (positions []int64, earlier bool) {
	for reach := int64(2 * changeEntries); ; reach *= 2 {
		from := max(since, r.Size()-reach)
		positions = slices.Collect(index.Positions(r.View, r.Everything(), from))
		if len(positions) > changeEntries {
			return positions[len(positions)-changeEntries:], true
		}
		if from == since {
			return positions, false
		}
	}
}

func (r *reader) addChanges(survey *recall.Survey, v *memories.Surveyor, since int64) {
	var positions []int64
	positions, survey.Earlier = r.newestSince(since)
	seen := map[envelope.Hash]bool{}
	for _, position := range slices.Backward(positions) {
		if len(survey.Changes) > recall.MaxChanges {
			break
		}
		e := r.At(position)
		if revision, is := documents.Revised(&r.Reader, e); is && !seen[revision.Entry] {
			seen[revision.Entry] = true
			change := recall.Change{Position: position, New: revision.Number == 1, Document: &revision}
			survey.Changes = append(survey.Changes, change)
		}
		for _, first := range v.BearsOn(e) {
			if seen[first.ID] {
				continue
			}
			seen[first.ID] = true
			item, isNew := v.Item(first), first.Position >= since
			if item.Denial == "" {
				survey.Changes = append(survey.Changes, recall.Change{Position: position, New: isNew, Item: &item})
			} else if !isNew {
				survey.Ended++
			}
		}
	}
	if len(survey.Changes) > recall.MaxChanges {
		survey.Changes, survey.Earlier = survey.Changes[:recall.MaxChanges], true
	}
	slices.Reverse(survey.Changes)
}
