package agent

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/saipost/saipost/cmd/internal/cli/front"
	"github.com/saipost/saipost/cmd/internal/project"
	"github.com/saipost/saipost/cmd/internal/setup"
	"github.com/saipost/saipost/envelope/keys"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/client"
)

// placement is what setup does in the office.
type placement struct {
	Created bool   `json:"created"`         // the seat
	Space   string `json:"space,omitempty"` // the seat's default
	// MovedFrom is the seat's default space before, if setup was asked for another.
	MovedFrom string `json:"moved_from,omitempty"`
	// ProjectSpace is left out for the user's own settings, which belong to no project.
	ProjectSpace string `json:"project_space,omitempty"`
}

// placer puts one seat into a project.
type placer struct {
	setup.Request
	space          string // that the user has chosen, or empty
	operator, seat *client.Client
	remote         bool
}

// preview changes nothing.
func (p placer) preview(ctx context.Context) (placement, error) {
	registry, err := project.ReadRegistry(p.operator.Home())
	if err != nil {
		return placement{}, err
	}
	return p.choose(ctx, &registry)
}

// place makes what is missing. It ends by logging in as the host will, so that
// a seat which cannot work is refused now and not in silence later.
func (p placer) place(ctx context.Context) (done placement, err error) {
	if !p.remote {
		if _, err := p.operator.Init(ctx); err != nil {
			return done, err
		}
	}
	err = project.UpdateRegistry(ctx, p.operator.Home(), func(registry *project.Registry) error {
		done, err = p.choose(ctx, registry)
		switch {
		case err != nil:
		case done.Created:
			_, _, err = p.operator.Ledger(done.Space).AddSeat(ctx, p.Seat, "", keys.File)
		case done.MovedFrom != "":
			_, err = p.operator.Place(ctx, p.Seat, roster.Placing{Project: done.Space})
		}
		if err == nil {
			_, err = p.seat.Status(ctx)
		}
		return err
	})
	return done, err
}

// choose works out the placement, and binds the project in registry.
func (p placer) choose(ctx context.Context, registry *project.Registry) (placement, error) {
	seats, err := p.seats(ctx)
	if err != nil {
		return placement{}, err
	}
	seat, _ := project.FindSeat(seats, p.Seat)
	if err := seat.CheckActive(); err != nil {
		return placement{}, err
	}
	choice := project.Choice{SeatSpace: p.space}
	if !p.User {
		choice, err = p.join(ctx, registry, seats)
	} else if p.space == "" {
		choice.SeatSpace = seat.DefaultSpace()
	}
	result := placement{Created: seat.Name == "", Space: choice.SeatSpace, ProjectSpace: choice.ProjectSpace}
	if !result.Created && result.Space != seat.DefaultSpace() {
		result.MovedFrom = seat.DefaultSpace()
	}
	if err == nil && (result.Created || result.MovedFrom != "") {
		err = checkNotSeatsShell(seats)
	}
	return result, err
}

// checkNotSeatsShell keeps an agent from adding a seat, or moving its own into another project's space.
func checkNotSeatsShell(seats []roster.Seat) error {
	for _, name := range front.ShellSeats() {
		if _, exists := project.FindSeat(seats, name); exists {
			return refusal.Forbidden.New("this shell is the seat %s's, and only the operator adds or moves a seat", name).
				WithHint("Ask the operator, the person who runs this office, to do it.")
		}
	}
	return nil
}

func (p placer) join(ctx context.Context, registry *project.Registry, seats []roster.Seat) (project.Choice, error) {
	folder, err := filepath.Abs(p.Project)
	if err != nil {
		return project.Choice{}, err
	}
	here, err := project.Find(folder)
	if err != nil {
		return project.Choice{}, err
	}
	choice, err := registry.Choose(project.Joining{
		Project: here, Folder: folder, Command: p.Command(), Seat: p.Seat, Space: p.space,
		Seats: seats, SetUpIn: setup.SeatsIn,
		HasEntries: func(space string) (bool, error) {
			if len(seats) == 0 {
				return false, nil // and there may be no office to ask
			}
			log, err := p.operator.Ledger(space).Log(ctx, 0, 1)
			return len(log.Items) > 0, err
		},
	})
	if err == nil {
		registry.Bind(here, choice.ProjectSpace, folder)
	}
	return choice, err
}

func (p placer) seats(ctx context.Context) ([]roster.Seat, error) {
	seats, err := p.operator.Seats(ctx)
	notOperator := errors.Is(err, refusal.OfficeKeyMissing) || errors.Is(err, refusal.LoginRefused)
	switch {
	case errors.Is(err, refusal.NoOffice):
		return nil, nil
	case p.remote && notOperator:
		return p.seat.Seats(ctx)
	}
	return seats, err
}

func (s placement) describe(p *front.Page, r setup.Request) {
	switch {
	case s.MovedFrom != "":
		p.Linef("%s moves from the space %s to %s. What it wrote stays where it is.", r.Seat, s.MovedFrom, s.Space)
	case s.Space == roster.MainSpace:
		p.Linef("%s works in the space main, which it shares with every seat that has no project.", r.Seat)
	case s.Space == s.ProjectSpace:
		p.Linef("%s works in this project's space, %s.", r.Seat, s.Space)
	default:
		p.Linef("%s works in the space %s.", r.Seat, s.Space)
	}
	again := r.Command() + " --as " + r.Seat + " --space "
	switch {
	case r.User:
	case s.Space != s.ProjectSpace:
		p.Linef("This project's space is %s. To move the seat there: %s%[1]s", s.ProjectSpace, again)
	case s.Space == roster.MainSpace:
		p.Linef("To give this project a space of its own, run for each of its seats: %sNAME", again)
	}
}
