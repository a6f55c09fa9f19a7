package sainote

import (
	"fmt"
	"strings"

	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/promotion/recall"
)

// Matters tells a seat of some that are new. Like any notice, it holds no word that a writer chose.
func Matters(seat string, matters []recall.Matter) string {
	var b strings.Builder
	fmt.Fprintf(&b, "Saipost: the ledger has matters that wait for the seat %s, %d new.\n", seat, len(matters))
	for _, m := range matters[:min(len(matters), noticed)] {
		fmt.Fprintf(&b, "- %s, in the space %s\n", m, m.Space)
	}
	return b.String() + "The saipost tool brief lists all that wait. By its id, doc shows a change and recall anything else."
}

// briefable points a conversation that starts to its briefing. It gives only counts.
func briefable(seat string, counts []postoffice.BriefingCount) string {
	var parts []string
	for _, c := range counts {
		noun := c.Name.Noun(c.Count)
		switch c.Name {
		case postoffice.BriefWaiting:
			noun = "waiting for it"
		case postoffice.BriefChanges:
			noun += " since its last"
		}
		part := fmt.Sprint(c.Count, " ", noun)
		if c.Estimated {
			part = "about " + part
		}
		parts = append(parts, part)
	}
	return fmt.Sprintf("Saipost: the seat %s has a briefing: %s.\n", seat, strings.Join(parts, ", ")) +
		"The saipost tool brief gives it in one call, as does the command saipost brief."
}
