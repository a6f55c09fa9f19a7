package office

import (
	"context"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/op"
	"github.com/saipost/saipost/postoffice/internal/team"
)

// pathsCall starts a request about reservations. Those of a job whose lease has run out are gone by then.
func (o *Office) pathsCall(
	ctx context.Context, c Caller, in postoffice.Conversation, typed []postoffice.Path,
) (call team.Call, paths team.Paths, err error) {
	paths, err = team.ParsePaths(in, typed)
	if err != nil {
		return call, paths, err
	}
	o.freeInPassing(ctx)
	call, err = o.teamCall(ctx, c)
	return call, paths, err
}

// Reserve gives the caller all of some paths, or none.
func (o *Office) Reserve(
	ctx context.Context, c Caller, in op.Reserving,
) (out op.List[postoffice.Reservation], err error) {
	if c.operator {
		return out, refusal.SeatRequired.New("only a seat reserves paths")
	}
	if len(in.Jobs) > team.MaxJobsReservedFor {
		return out, refusal.RequestTooBig.New("a reservation is for at most %d jobs", team.MaxJobsReservedFor)
	}
	jobs := team.ForJobs{Named: make([]envelope.Prefix, len(in.Jobs)), None: in.NoJob}
	for i, typed := range in.Jobs {
		jobs.Named[i], err = envelope.ParsePrefix(typed)
		if err != nil {
			return out, err
		}
	}
	call, paths, err := o.pathsCall(ctx, c, in.Conversation, in.Paths)
	if err == nil {
		err = call.Seats.Seat(c.seat).CheckActive()
	}
	if err == nil {
		err = o.spend(c, paths.Bytes())
	}
	if err == nil {
		out.Items, err = o.team.Reserve(ctx, call, paths, op.Millis(in.ForMillis), jobs)
	}
	return out, err
}

// Release ends reservations of the caller's, or for the operator anyone's.
func (o *Office) Release(ctx context.Context, c Caller, in postoffice.Releasing) (postoffice.Released, error) {
	if in.All && in.Ended || (in.All || in.Ended) == (len(in.Paths) > 0) {
		return postoffice.Released{}, refusal.BadRequest.New("a release has one of paths, all and ended")
	}
	call, paths, err := o.pathsCall(ctx, c, in.Conversation, in.Paths)
	switch {
	case err != nil:
		return postoffice.Released{}, err
	case in.Ended:
		if err := o.team.EndAsks(ctx, c.seat, in.Conversation); err != nil {
			return postoffice.Released{}, err
		}
		return o.team.EndConversation(ctx, call, in.Conversation)
	}
	return o.team.Release(ctx, call, paths)
}

// Reservations lists those that overlap some paths, or with none the caller's own.
func (o *Office) Reservations(
	ctx context.Context, c Caller, q postoffice.PathQuery,
) (out op.List[postoffice.Reservation], err error) {
	call, paths, err := o.pathsCall(ctx, c, q.Conversation, q.Paths)
	if err == nil {
		out.Items, err = o.team.Reservations(ctx, call, paths)
	}
	return out, err
}

// Conflicts says who else holds some paths.
func (o *Office) Conflicts(
	ctx context.Context, c Caller, q postoffice.PathQuery,
) (out op.List[postoffice.Conflict], err error) {
	call, paths, err := o.pathsCall(ctx, c, q.Conversation, q.Paths)
	if err == nil {
		out.Items, err = o.team.Conflicts(ctx, call, paths)
	}
	return out, err
}
