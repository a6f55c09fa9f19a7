package front

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/saipost/saipost/cmd/internal/project"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/spf13/cobra"
)

// SessionSeat is the one seat that the agent's host was started for, if it was started for one.
func SessionSeat() string { return strings.TrimSpace(os.Getenv("SAIPOST_ONLY")) }

// environmentSeats returns whom the environment names. A host that runs several
// seats lists them all in SAIPOST_SEAT, and SAIPOST_ONLY picks one. Where more
// than one is left they come with commas between, and checkOneSeat refuses them.
func environmentSeats() string {
	named := Names([]string{os.Getenv("SAIPOST_SEAT")})
	only := SessionSeat()
	switch {
	case only == "":
	case slices.ContainsFunc(named, func(seat string) bool { return strings.EqualFold(seat, only) }):
		return only
	default:
		named = append(named, only)
	}
	return strings.Join(named, ",")
}

// ShellSeats lists the seats that the environment names, whatever --as says.
func ShellSeats() []string { return Names([]string{environmentSeats()}) }

func (a *App) checkOneSeat() error {
	if !strings.Contains(a.Seat, ",") {
		return nil
	}
	return refusal.SeatRequired.New("a command acts as one seat, and several are named: %s", refusal.Quote(a.Seat)).
		WithHint("Give your own with --as SEAT.")
}

// SpaceFlag declares --space for Calls, and returns the space that a command is to work in.
// A seat's default is its own. With no seat it is that of the project here, which is then named.
func (a *App) SpaceFlag(cmd *cobra.Command, usage string) *string {
	space := cmd.Flags().String("space", "", usage)
	a.Before(cmd, func() (err error) {
		if *space == "" && a.Seat == "" {
			*space, err = a.projectSpace()
		}
		return err
	})
	return space
}

func (a *App) projectSpace() (string, error) {
	registry, err := project.ReadRegistry(a.folder)
	if err != nil || len(registry.Projects) == 0 {
		return "", err
	}
	here, err := project.Find("")
	if err != nil {
		return "", err
	}
	binding, found := registry.Around(here)
	if !found {
		a.Remark("in the space main, as this folder is in no project")
		return "", nil
	}
	a.Remark(fmt.Sprintf("in the space %s, of the project in %s", binding.Space, binding.Folder()))
	return binding.Space, nil
}
