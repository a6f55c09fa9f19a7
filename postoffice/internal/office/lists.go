package office

import (
	"context"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/op"
	"github.com/saipost/saipost/postoffice/internal/team"
)

// teamCall is what the rules of teams need to know of a caller.
func (o *Office) teamCall(ctx context.Context, c Caller) (team.Call, error) {
	if c.seat == "" && !c.operator {
		return team.Call{}, refusal.LoginRequired.New("lists and jobs are for those who have logged in")
	}
	seats, err := o.seats(ctx)
	key := func() (envelope.SigningKey, error) { return o.key(seats) }
	return team.Call{Seat: c.seat, Seats: seats, Now: o.instant(), Key: key}, err
}

// activeCall is teamCall for what a retired seat may not do.
func (o *Office) activeCall(ctx context.Context, c Caller) (team.Call, error) {
	call, err := o.teamCall(ctx, c)
	if err != nil {
		return call, err
	}
	return call, call.Seats.Seat(c.seat).CheckActive()
}

// Lists returns the lists that can be named in a space.
func (o *Office) Lists(ctx context.Context, c Caller, s Space) ([]postoffice.List, error) {
	call, err := o.teamCall(ctx, c)
	if err != nil {
		return nil, err
	}
	return o.team.Lists(ctx, call, s.Name)
}

// List returns one list, with what it takes to seal to it.
func (o *Office) List(ctx context.Context, c Caller, s Space, name string) (team.Members, error) {
	call, err := o.teamCall(ctx, c)
	if err != nil {
		return team.Members{}, err
	}
	return o.team.Members(ctx, call, s.Name, name)
}

// listCost is what a change of a list counts for in a seat's upkeep: that of a large one.
const listCost = 16 << 10

// ChangeList makes, changes or deletes a list.
func (o *Office) ChangeList(ctx context.Context, c Caller, s Space, in op.ListChange) (postoffice.List, error) {
	call, err := o.activeCall(ctx, c)
	if err == nil {
		err = o.spend(c, listCost)
	}
	if err != nil {
		return postoffice.List{}, err
	}
	return o.team.ChangeList(ctx, call, s.Name, in.Name, in.ListChange)
}

// Unshared lists the keys of unfinished jobs that the caller holds or lacks, and that some member lacks.
func (o *Office) Unshared(ctx context.Context, c Caller) (out op.List[team.Unshared], err error) {
	call, err := o.teamCall(ctx, c)
	if err == nil {
		out.Items, err = o.team.Unshared(ctx, call)
	}
	return out, err
}

// ShareKey stores shares of a job key. A seat hands in only its own; the operator, those of any holder.
func (o *Office) ShareKey(ctx context.Context, c Caller, in op.Shares) (none op.None, err error) {
	call, err := o.activeCall(ctx, c)
	if err != nil {
		return none, err
	}
	shares, err := o.verifyShares(c, call, in.Shares)
	if err != nil {
		return none, err
	}
	return none, o.team.Share(ctx, call, in.Key, shares)
}

// maxShare is the size of the largest envelope that has only a key in it.
const maxShare = 1024

func (o *Office) verifyShares(c Caller, call team.Call, containers [][]byte) (shares []envelope.Verified, err error) {
	if len(containers) > team.MaxMembers+1 {
		return nil, refusal.RequestTooBig.New("a job is for at most %d seats", team.MaxMembers).
			WithHint("Make a smaller list with `saipost list add NAME SEAT...`.")
	}
	for _, raw := range containers {
		if len(raw) > maxShare {
			return nil, refusal.BadRequest.New("a share has only a key in it")
		}
		_, share, err := examine(raw, call.Seats)
		if err == nil {
			err = c.mustHaveSigned(share)
		}
		if err != nil {
			return nil, err
		}
		if call.Seats.CheckNew(share.Header()) == nil { // or else its seat has gone since it was sealed
			shares = append(shares, share)
		}
	}
	return shares, o.spend(c, maxShare*len(shares))
}

func (c Caller) mustHaveSigned(v envelope.Verified) error {
	if !c.owns(v.Header().From) {
		return refusal.Forbidden.New("only its sender hands this envelope in").WithHint("Log in as the sender.")
	}
	return nil
}
