package office

import (
	"cmp"
	"context"
	"slices"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/op"
	"github.com/saipost/saipost/postoffice/internal/store"
	"github.com/saipost/saipost/postoffice/internal/team"
)

// Parts lists the envelopes that carry a message's evidence, for its recipient or its sender.
func (o *Office) Parts(ctx context.Context, c Caller, in op.Message) (out op.Parts, err error) {
	m, err := o.readable(ctx, c, in.ID)
	if err == nil {
		out.Parts, err = o.partsOf(ctx, m.ID, postoffice.EvidenceTopic)
	}
	return out, err
}

// partsOf lists those live parts of a message that have one of the topics.
func (o *Office) partsOf(ctx context.Context, id envelope.Hash, topics ...string) ([]envelope.Hash, error) {
	parts, err := o.mail.Parts(ctx, id)
	ids := []envelope.Hash{}
	for _, part := range parts {
		if slices.Contains(topics, part.Topic) {
			ids = append(ids, part.ID)
		}
	}
	return ids, err
}

// coverOf returns nil for a message that has no cover. One that cannot be read comes as its id alone,
// so that the message still opens, and a fetch of that id says why.
func (o *Office) coverOf(ctx context.Context, m store.Message) (*op.Part, error) {
	cover, found, err := o.mail.Cover(ctx, m)
	if err != nil || !found {
		return nil, err
	}
	part := &op.Part{ID: cover.ID}
	if container, err := o.store.Body(ctx, cover.ID); err == nil {
		part.Container = container
	}
	return part, nil
}

// isExported reports whether another kind of office has a use for m. It would show a cover as mail,
// so one goes only where files would be lost without it.
func (o *Office) isExported(ctx context.Context, m store.Message) (bool, error) {
	if m.To == roster.JobsInbox || m.From == roster.OfficeSender { // it has no such seats
		return false, nil
	}
	message, _, isCover := m.Covers()
	if !isCover {
		return true, nil
	}
	return o.mail.HasFiles(ctx, message)
}

// AddJobPart files a part of a job that the caller is about to add. If that never comes, the part expires.
func (o *Office) AddJobPart(ctx context.Context, c Caller, in op.JobPart) (d postoffice.Delivery, err error) {
	if c.operator {
		return d, refusal.Forbidden.New("only a seat adds a job").WithHint("Add --as SEAT.")
	}
	err = o.byRoster(ctx, c, func(call team.Call) error {
		posting, err := o.posting(c, call.Seats, in.Container, "")
		if err != nil {
			return err
		}
		m := store.Message{Header: posting.Envelope.Header()}
		if m.To != roster.JobsInbox || !m.IsPart() {
			return refusal.BadRequest.New("a job's part is addressed to %s, and refers to the job", roster.JobsInbox)
		}
		filed := o.mail.Post(ctx, o.now(), posting)[0]
		d = postoffice.Delivery{ID: filed.ID, To: filed.To, Status: postoffice.Accepted, ReceivedAt: filed.ReceivedAt}
		if filed.Repeat {
			d.Status = postoffice.Duplicate
		}
		return filed.Err
	})
	return d, err
}

// FetchJob hands a job, or one of its parts, to the worker that took it last.
func (o *Office) FetchJob(ctx context.Context, c Caller, in op.JobFetch) (out op.Taken, err error) {
	id, errID := in.ID.Prefix()
	call, err := o.activeCall(ctx, c)
	if err := cmp.Or(errID, err, c.mustBeWorker()); err != nil {
		return out, err
	}
	taken, err := o.team.TakenBy(ctx, call, id)
	if err != nil {
		return out, err
	}
	job := taken.Job
	if in.Part == (envelope.Hash{}) {
		out = op.Taken{Job: &job, Share: taken.Share, Author: new(call.Seats.Seat(job.From))}
		out.Container, err = o.store.Body(ctx, job.ID)
		return out, err
	}
	found, err := o.store.Find(ctx, in.Part.Prefix())
	if err != nil {
		return out, err
	}
	if len(found) != 1 || !isPartOf(job, found[0]) {
		return out, refusal.UnknownEnvelope.New("job %s has no part %s", job.ID.Short(), in.Part.Short())
	}
	out.Container, err = o.store.Body(ctx, in.Part)
	return out, err
}

func isPartOf(job postoffice.Job, m store.Message) bool {
	return m.IsPart() && m.From == job.From && m.To == roster.JobsInbox && string(m.Ref) == job.ID.String()
}
