package front

import (
	"os"
	"slices"
	"strings"

	"github.com/saipost/saipost/internal/refusal"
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
