package office

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/internal/op"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// Seat is the caller's name. The operator has none.
func (c Caller) Seat() string { return c.seat }

// Seats lists the seats with these typed names, each once, or with no names every seat. Any caller may know them.
func (o *Office) Seats(ctx context.Context, names ...string) ([]roster.Seat, error) {
	seats, err := o.seats(ctx)
	if err != nil || len(names) == 0 {
		return seats.Seats(), err
	}
	found := map[string]roster.Seat{}
	for _, name := range names {
		seat, err := seats.Party(name)
		if err != nil {
			return nil, err
		}
		found[seat.Name] = seat
	}
	return slices.SortedFunc(maps.Values(found), func(a, b roster.Seat) int { return cmp.Compare(a.Name, b.Name) }), nil
}

// Seat returns the seat that a typed name means.
func (o *Office) Seat(ctx context.Context, name string) (roster.Seat, error) {
	seats, err := o.seats(ctx)
	if err != nil {
		return roster.Seat{}, err
	}
	return seats.Party(name)
}

// Enrol adds a seat, or whichever of its keys are new. A repeat changes nothing.
func (o *Office) Enrol(ctx context.Context, c Caller, want roster.Seat) (roster.Seat, error) {
	if want.Group != "" || want.Spaces != nil || want.Replaced != nil || want.Revoked != nil || !want.RetiredAt.IsZero() {
		return roster.Seat{}, refusal.BadRequest.New("an enrolment gives only a name, a role, a project and keys")
	}
	return o.state(ctx, c, want.Name, func(seats roster.Roster, key envelope.SigningKey) (roster.Statement, bool, error) {
		return seats.Enrol(want, key, o.now())
	})
}

// Place changes a seat's origin group, its project, its membership of a space, or whether it is retired. A repeat changes nothing.
// The jobs for a retired seat are cancelled. If a crash cuts that short, a repeat or the next sweep finishes it.
func (o *Office) Place(ctx context.Context, c Caller, in op.Placing) (roster.Seat, error) {
	name := string(in.Seat)
	place := func(seats roster.Roster, key envelope.SigningKey) (roster.Statement, bool, error) {
		return seats.Place(name, in.Placing, key, o.now())
	}
	seat, err := o.state(ctx, c, name, place)
	if err != nil || seat.CheckActive() == nil {
		return seat, err
	}
	return seat, o.cancelJobsOfRetired(ctx)
}

func (o *Office) cancelJobsOfRetired(ctx context.Context) error {
	call, err := o.teamCall(ctx, Operator())
	if err != nil {
		return err
	}
	return o.team.CancelJobsOfRetired(ctx, call)
}

// Rotate gives a seat new keys. A seat that is not retired may do this itself, as its private keys may be on its machine alone.
func (o *Office) Rotate(ctx context.Context, c Caller, in op.Rotation) (roster.Seat, error) {
	name := string(in.Seat)
	if _, err := o.ownSeat(ctx, c, name); err != nil {
		return roster.Seat{}, err
	}
	return o.state(ctx, Operator(), name, func(seats roster.Roster, key envelope.SigningKey) (roster.Statement, bool, error) {
		statement, needed, err := seats.Rotate(name, in.Rotation, key, o.now())
		if needed { // judged by the roster that it would follow, or a thief could race a revocation
			err = cmp.Or(seats.Seat(c.seat).CheckSigner(c.key), seats.Seat(c.seat).CheckActive())
		}
		return statement, needed, err
	})
}

// Revoke ends the keys of a seat whose ids start with these prefixes, or all of them.
func (o *Office) Revoke(ctx context.Context, c Caller, in op.Revocation) (roster.Seat, error) {
	name := string(in.Seat)
	return o.state(ctx, c, name, func(seats roster.Roster, key envelope.SigningKey) (roster.Statement, bool, error) {
		return seats.Revoke(name, in.IDs, key, o.now())
	})
}

// state appends the statement that draft makes, until it needs none, and returns the seat that it is about.
func (o *Office) state(ctx context.Context, c Caller, name string, draft func(roster.Roster, envelope.SigningKey) (roster.Statement, bool, error)) (roster.Seat, error) {
	if err := c.mustBeOperator("change the list of seats"); err != nil {
		return roster.Seat{}, err
	}
	w, err := o.writer(ctx)
	if err != nil {
		return roster.Seat{}, err
	}
	for {
		seats, err := o.seats(ctx)
		if err != nil {
			return roster.Seat{}, err
		}
		statement, needed, err := draft(seats, w.Key)
		if err != nil {
			return roster.Seat{}, err
		}
		if !needed {
			if err := o.config.Ledger.CopyStatements(w); err != nil { // a damaged ledger must not stop enrolment
				o.config.Log.Warn("the ledger will learn of this at its next commit", "error", err)
			}
			return seats.Find(name)
		}
		if err := o.store.AppendStatement(ctx, seats.Count(), statement); err != nil && !errors.Is(err, store.ErrStale) {
			return roster.Seat{}, err
		}
	}
}
