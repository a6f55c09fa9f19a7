package team

import (
	"context"
	"strings"

	"github.com/saipost/saipost/cmd/internal/cli/front"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/spf13/cobra"
)

// showJob gives the job's author its text too, until that expires.
func (a *app) showJob(ctx context.Context, cmd *cobra.Command, c *client.Client, job postoffice.Job) error {
	shown := struct {
		postoffice.Job
		Payload      []byte         `json:"payload_b64,omitempty"`
		PayloadError *refusal.Error `json:"payload_error,omitempty"`
		client.Enclosures
	}{Job: job}
	if strings.EqualFold(job.From, a.Seat) {
		opened, err := c.Peek(ctx, job.ID.Hex())
		shown.Payload, shown.PayloadError = opened.Payload, front.Failed(err).Error
		shown.Enclosures = opened.Enclosures
	}
	return front.Show(a.App, shown, func(p *front.Page) {
		describe(p, cmd, job)
		p.Enclosures(shown.Enclosures)
		if shown.PayloadError != nil {
			p.Field("Text", shown.PayloadError.Error())
		} else if len(shown.Payload) > 0 {
			p.Block(shown.Payload)
		}
	})
}
