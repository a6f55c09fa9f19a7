package recall

import "github.com/saipost/saipost/promotion/internal/words"

// ShareOf returns what says, from 0 to 1, how many of a query's words a text has. It is for searching the few texts
// that are in no ledger, with words matched as recall matches them.
func ShareOf(query string) func(text string) float64 {
	wanted := words.Gist(query)
	return func(text string) float64 {
		found := 0
		for term := range words.Gist(text) {
			if wanted[term] {
				found++
			}
		}
		return float64(found) / float64(max(1, len(wanted)))
	}
}
