package office

import (
	"context"

	"github.com/saipost/saipost/postoffice"
)

// withEndings marks the items that tell how a job ended. Mail is still shown if the rows of jobs cannot be read.
func (o *Office) withEndings(ctx context.Context, items ...postoffice.Item) []postoffice.Item {
	err := o.team.MarkEndings(ctx, items)
	if err != nil {
		o.config.Log.Debug("could not look up which mail ends a job", "error", err)
	}
	return items
}
