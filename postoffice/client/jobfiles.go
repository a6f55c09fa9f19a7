package client

import (
	"context"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/client/internal/outbox"
	"github.com/saipost/saipost/postoffice/internal/op"
)

// ReopenJob returns a job again to the seat that took it last, with its text and its files. It changes nothing.
func (c *Client) ReopenJob(ctx context.Context, id string) (*TakenJob, error) {
	me, err := c.identity("open a job")
	if err != nil {
		return nil, err
	}
	prefix, err := envelope.ParsePrefix(id)
	if err != nil {
		return nil, err
	}
	return within(ctx, c, func(s session) (*TakenJob, error) {
		answer, err := ask(ctx, s, op.FetchJob, op.JobFetch{ID: op.ID(prefix.String())})
		if err != nil {
			return nil, err
		}
		if answer.Job == nil || !prefix.Matches(answer.Job.ID) {
			return nil, refusal.BundleInvalid.New("the office sent another job than %s", prefix)
		}
		return s.openJob(ctx, me, answer)
	})
}

// addJobFiles hands in the parts of a sealed job, and gives it their cover.
// A job that was added under its key has them already.
func (s session) addJobFiles(ctx context.Context, files *packing, in *op.NewJob) error {
	if len(files.files) == 0 {
		return nil
	}
	if in.Key != nil {
		sent, err := ask(ctx, s, op.ListSends, *in.Key)
		if err != nil || len(sent.Deliveries) > 0 {
			return err
		}
	}
	err := files.each(func(container []byte) error {
		_, err := ask(ctx, s, op.AddJobPart, op.JobPart{Container: container})
		return err
	})
	in.Cover = files.coverID
	return err
}

// jobEnclosures reads the cover of a job, whose parts are sealed to the same key.
func (s session) jobEnclosures(
	ctx context.Context, job envelope.Opened, cover envelope.Hash, seats directory, opening []envelope.OpeningKey,
) (Enclosures, error) {
	if cover == (envelope.Hash{}) {
		return Enclosures{}, nil
	}
	open := func(ctx context.Context, s session, part op.Part) (opened envelope.Opened, err error) {
		answer, err := ask(ctx, s, op.FetchJob, op.JobFetch{ID: op.ID(job.ID().Hex()), Part: part.ID})
		if err != nil {
			return opened, err
		}
		parsed, err := envelope.Parse(answer.Container)
		if err != nil || parsed.ID() != part.ID {
			return opened, refusal.BundleInvalid.New("the office sent other bytes than those of %s", part.ID.Short())
		}
		verified, err := parsed.Verify(seats)
		if err != nil {
			return opened, err
		}
		return verified.Open(seats, opening...)
	}
	return s.enclosures(ctx, job, &op.Part{ID: cover}, open)
}

// deliverResultFiles delivers the files of a sealed result, which nobody sees until that has followed.
// A retired author gets neither, and its job still ends.
func (s session) deliverResultFiles(
	ctx context.Context, result envelope.Parsed, to roster.Seat, files []attached,
) error {
	if len(files) == 0 {
		return nil
	}
	parcel := outbox.Parcel{ID: result.ID(), Files: s.client.pack(result, to, files).each}
	refused, err := s.deliverFiles(ctx, parcel)
	if err == nil && refused.Status != "" && refused.Code != refusal.SeatRetired {
		return refused.Err()
	}
	return err
}
