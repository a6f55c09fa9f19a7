package sainote

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/saipost/saipost/promotion/ledger"
	"github.com/saipost/saipost/promotion/recall"
	"github.com/saipost/saipost/promotion/standing"
)

// mostNamed is how many of a kind one line names.
const mostNamed = 5

// firstFew joins the start of a list, and says how many it left out.
func firstFew(list []string, separator string) string {
	text := strings.Join(list[:min(len(list), mostNamed)], separator)
	if len(list) > mostNamed {
		text += fmt.Sprintf(" and %d more", len(list)-mostNamed)
	}
	return text
}

// copiesOf says how many copies a hit stands for and by whom, and what is said of a copy that is not said of the hit.
func copiesOf(item recall.Item) string {
	if len(item.Copies) == 0 {
		return ""
	}
	var authors, doubted, differing []string
	for _, c := range item.Copies {
		author := cmp.Or(c.Author, "the operator")
		if !slices.Contains(authors, author) {
			authors = append(authors, author)
		}
		doubts := doubtsOf(c)
		notes := strings.Join(append(doubts, differencesOf(c, item)...), ", ")
		note := "the copy " + ledger.ShortName(c.ID) + ": " + notes
		if len(doubts) > 0 {
			doubted = append(doubted, note)
		} else if notes != "" {
			differing = append(differing, note)
		}
	}
	count := fmt.Sprint(len(item.Copies), " more copies")
	if len(item.Copies) == 1 {
		count = "1 more copy"
	}
	text := count + " by " + firstFew(authors, ", ")
	notes := slices.Concat(doubted, differing)
	if len(notes) > 0 {
		text += "; " + firstFew(notes, "; ")
	}
	return text
}

func doubtsOf(c recall.Copy) (doubts []string) {
	if len(c.DisputedBy) > 0 {
		doubts = append(doubts, standing.Disputed(c.DisputedBy))
	}
	var opponents []string
	for _, id := range c.ContradictedBy {
		opponents = append(opponents, ledger.ShortName(id))
	}
	if len(opponents) > 0 {
		doubts = append(doubts, "CONTRADICTED by "+firstFew(opponents, " "))
	}
	if c.UnderReview {
		doubts = append(doubts, "UNDER REVIEW")
	}
	return doubts
}

func differencesOf(c recall.Copy, hit recall.Item) (differences []string) {
	if c.Status != hit.Status {
		differences = append(differences, statusOf(recall.Item{Status: c.Status, Lapsed: c.Lapsed, DisputedBy: c.DisputedBy}))
	}
	if c.Evidence != hit.Evidence && c.Evidence != recall.None {
		differences = append(differences, "evidence "+string(c.Evidence))
	}
	return differences
}
