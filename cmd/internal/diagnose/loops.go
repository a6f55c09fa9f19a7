package diagnose

import (
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/postoffice"
)

// loops says nothing while no seat is paused.
func (f *findings) loops(status postoffice.Status) {
	const hint = "Its mail is still delivered, and is told at your next prompt. `saipost note --since 1h` shows who wrote " +
		"to whom. If this is no loop, raise wakes_per_hour in config.toml."
	for _, seat := range status.Seats {
		if until := seat.Wakes.PausedUntil; !until.IsZero() {
			f.fault("loops", hint, "%s was woken %d times in an hour, as in a loop, and only urgent mail wakes it before %s",
				seat.Seat, seat.Wakes.Count, when.Stamp(until))
		}
	}
}
