package diagnose

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/client"
)

// Embeddings asks the endpoint, if one is named, and counts what lacks a vector in each space that the caller has.
func Embeddings(ctx context.Context, c *client.Client) []Finding {
	const check = "embeddings"
	var f findings
	coverage, err := c.Coverage(ctx)
	switch {
	case errors.Is(err, refusal.EmbeddingsFailed):
		f.fault(check, refusal.From(err).Hint, "recall is by words alone: %s", refusal.From(err).Message)
	case err != nil:
		f.refused(check, err)
	case len(coverage) > 0:
		var lacking []string
		var hint string
		for _, in := range coverage {
			if in.Lacking > 0 {
				lacking = append(lacking, fmt.Sprintf("%d in %s", in.Lacking, in.Space))
				hint = "Run `saipost embeddings fill --space " + in.Space + "`."
			}
		}
		endpoint := coverage[0].Model.Name + " at " + coverage[0].URL
		if lacking != nil {
			f.fault(check, hint, "%s; items that lack a vector: %s", endpoint, strings.Join(lacking, ", "))
		}
		f.fine(check, "%s; no item lacks a vector", endpoint)
	}
	return f
}
