package sainote

import (
	"fmt"
	"slices"

	"github.com/saipost/saipost/internal/text/inert"
	"github.com/saipost/saipost/promotion/recall"
)

// byMeaning marks a hit that no word of the query found.
func byMeaning(n *recall.Nearness) string {
	if n == nil {
		return ""
	}
	mark := fmt.Sprintf("BY MEANING ONLY, similarity %.2f", n.Similarity)
	if n.EmbeddedBy != "" {
		mark += " as embedded by " + n.EmbeddedBy
	}
	return mark
}

// meaningNotes says if a recall had to do without meaning, or had nothing else.
func meaningNotes(r recall.Result) []string {
	byWords := func(item recall.Item) bool { return item.Via == "" && (item.Nearness == nil || !item.Nearness.Only) }
	switch {
	case r.WordsOnly != nil:
		return []string{inert.Line("Searched by words alone: " + r.WordsOnly.Message + ". " + r.WordsOnly.Hint)}
	case r.Compared > 0 && len(r.Items) > 0 && !slices.ContainsFunc(r.Items, byWords):
		return []string{"No word of the query found these. They are the nearest in meaning, and may not answer it."}
	}
	return nil
}
