package diagnose

import (
	"time"

	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/postoffice"
)

// sweptLately is how long an office may go unswept before that is worth a warning.
const sweptLately = 2 * when.Day

const switchOn = `To have the office sweep by itself, put the line sweep_every = "1h" in its config.toml.`

func (f *findings) config(status postoffice.Status) {
	if mistake := status.ConfigError; mistake != nil {
		f.fault("config", mistake.Hint, "%s. Meanwhile the last good settings hold, or else the defaults", mistake.Message)
	}
}

func (f *findings) disk(status postoffice.Status) {
	if disk := status.Disk; disk != nil && disk.FreeBytes < disk.FloorBytes {
		f.fault("disk", "Free some space, or lower min_free_mib in config.toml.",
			"%d MiB are free, under the floor of %d MiB, so ledger writes and evidence are refused",
			disk.FreeBytes>>20, disk.FloorBytes>>20)
	}
}

func (f *findings) sweep(status postoffice.Status) {
	var overdue int64
	for _, seat := range status.Seats {
		overdue += seat.Overdue
	}
	age := status.At.Sub(status.LastSweep)
	last := "the last was " + when.Rough(age) + " ago"
	if status.LastSweep.IsZero() {
		last = "none has run"
	}
	every := time.Duration(status.Sweeping.EverySeconds) * time.Second
	switch stopped := status.Sweeping.Stopped; {
	case stopped != nil:
		f.fault("sweep", stopped.Hint, "%s: %s", stopped.Code, stopped.Message)
	case every > 0 && overdue > 0 && age > every+sweptLately && !status.LastSweep.IsZero():
		const hint = "Without a daemon, sweeps follow other commands. `saipost sweep` runs one, and names any fault."
		f.fault("sweep", hint, "%s, and mail is overdue (%d)", last, overdue)
	case every > 0:
		f.fine("sweep", "the office sweeps by itself every %s; %s", when.Rough(every), last)
	case status.LastSweep.IsZero() && overdue > 0:
		f.fault("sweep", switchOn, "nothing has ever swept, and mail is overdue (%d)", overdue)
	case status.LastSweep.IsZero():
		*f = append(*f, Finding{Check: "sweep", OK: true, Message: "none has run, and nothing is due yet", Hint: switchOn})
	case age > sweptLately:
		f.fault("sweep", switchOn, "%s", last)
	default:
		*f = append(*f, Finding{Check: "sweep", OK: true, Message: last, Hint: switchOn})
	}
}
