package office

import (
	"cmp"
	"context"

	"github.com/saipost/saipost/postoffice/internal/op"
)

// ReleaseJob frees the job that the caller took with an attempt. A retired seat may do so too.
func (o *Office) ReleaseJob(ctx context.Context, c Caller, in op.Handback) (op.None, error) {
	call, err := o.teamCall(ctx, c)
	// It pays for the take as well, which it lets a seat make any number of times.
	err = cmp.Or(err, c.mustBeWorker(), o.spend(c, 2*renewalCost))
	if err != nil {
		return op.None{}, err
	}
	return op.None{}, o.team.ReleaseJob(ctx, call, in.Attempt, in.Begun)
}
