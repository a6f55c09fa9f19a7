// Package diagnose looks over how an office and this machine are set up. It changes nothing.
package diagnose

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/saipost/saipost/cmd/internal/setup"
	"github.com/saipost/saipost/envelope/keys"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
)

// Finding is one fact about the set-up.
type Finding struct {
	Check   string `json:"check"` // permissions, keys, daemon, config, disk, sweep, loops, storage, hooks or embeddings
	OK      bool   `json:"ok"`
	Message string `json:"message"`
	Hint    string `json:"hint,omitempty"`
}

type findings []Finding

func (f *findings) fine(check, format string, args ...any) {
	if !slices.ContainsFunc(*f, func(have Finding) bool { return have.Check == check && !have.OK }) {
		*f = append(*f, Finding{Check: check, OK: true, Message: fmt.Sprintf(format, args...)})
	}
}

func (f *findings) fault(check, hint, format string, args ...any) {
	*f = append(*f, Finding{Check: check, Message: fmt.Sprintf(format, args...), Hint: hint})
}

func (f *findings) refused(check string, err error) {
	if err != nil {
		f.fault(check, refusal.From(err).Hint, "%s", refusal.From(err).Message)
	}
}

// Setup examines what a client uses. status is nil if the office would not give it.
func Setup(ctx context.Context, c *client.Client, status *postoffice.Status) []Finding {
	var f findings
	f.permissions(c.Home())
	var seats []client.Pinned
	if status != nil {
		var err error
		seats, err = c.Pins(ctx)
		f.refused("keys", err)
		f.keys(c.Home(), seats)
		f.running(*status, c.Home(), c.Office() == c.Home())
		f.config(*status)
		f.disk(*status)
		f.sweep(*status)
		f.loops(*status)
	}
	f.damage(ctx, c, status != nil)
	f.hooks(seats)
	return f
}

func (f *findings) permissions(home string) {
	if runtime.GOOS == "windows" {
		return // whose access lists no mode describes
	}
	paths := []string{home, filepath.Join(home, "keys")}
	files, _ := os.ReadDir(paths[1]) // reading the keys says what is wrong
	for _, file := range files {
		if !strings.HasPrefix(file.Name(), ".") {
			paths = append(paths, filepath.Join(paths[1], file.Name()))
		}
	}
	if info, err := os.Stat(home); err == nil && info.Mode()&0o011 != 0 { // others get as far as these
		for _, name := range []string{"mail", "ledger", "derived", "quarantine"} {
			paths = append(paths, filepath.Join(home, name))
		}
	}
	for i, path := range paths {
		open := fs.FileMode(0o077)
		if i == 0 {
			open = 0o022 // what is inside keeps readers out by itself
		}
		if info, err := os.Stat(path); err == nil && info.Mode()&open != 0 {
			f.fault("permissions", "Run chmod go-rwx on it. If others could read keys, revoke and rotate those.", "%s is open to other users (mode %04o)", path, info.Mode().Perm())
		}
	}
	// A command that root once ran leaves files that the office's own user cannot use.
	for _, name := range []string{"office.lock", "mail/index.jsonl", "mail/index.mark", "ledger/log.jsonl", "derived/mail.db", "derived/ledger.db", "derived/search.db"} {
		if file, err := os.OpenFile(filepath.Join(home, name), os.O_RDWR, 0); errors.Is(err, fs.ErrPermission) {
			f.fault("permissions", "Give the whole office to the user that runs it, with chown -R, and run every command as that user.", "this user cannot write %s", filepath.Join(home, name))
		} else if err == nil {
			_ = file.Close() // nothing was written
		}
	}
	f.fine("permissions", "no other user can read the keys or the mail, or change the folder")
}

func (f *findings) keys(home string, seats []client.Pinned) {
	dir := keys.In(disk.OS{}, filepath.Join(home, "keys"))
	names, err := dir.Seats()
	f.refused("keys", err)
	for _, seat := range seats {
		if seat.Changed != nil {
			f.refused("keys", seat.Changed)
		}
	}
	for _, name := range names {
		here, err := dir.Public(name)
		i := slices.IndexFunc(seats, func(seat client.Pinned) bool { return seat.Name == name })
		switch {
		case err != nil:
			f.refused("keys", err)
		case i < 0:
			f.fault("keys", "The operator enrols it with `saipost seat add`, or its card with `saipost seat import`.", "%s has keys here, and no seat at this office", name)
		case seats[i].CheckActive() != nil:
		case len(here.Verifying) > 0 && !seats[i].Signs(here.Verifying):
			f.fault("keys", "Give it new ones with `saipost seat rotate`, or a new card.", "the office takes none of the signing keys of %s that are here", name)
		case len(here.Sealing) > 0 && len(seats[i].Current().Sealing) > 0 && !slices.Contains(here.Sealing, seats[i].Current().Sealing[len(seats[i].Current().Sealing)-1]):
			f.fault("keys", "Ask the operator who added that key, and have it revoked if it is not the seat's.", "new mail to %s is sealed to a key that is not here", name)
		}
	}
	f.fine("keys", "the private keys of %d of %d seats are here, and agree with the office", len(names), len(seats))
}

func (f *findings) running(status postoffice.Status, home string, local bool) {
	if _, err := os.Lstat(filepath.Join(home, "office.sock")); local && status.DaemonPID == 0 && err == nil {
		f.fault("daemon", "Commands work without it. Look at its log, and start it again with `saipost serve`.", "a daemon left its socket behind, so it did not stop cleanly")
	}
	if status.DaemonPID == 0 {
		f.fine("daemon", "none runs, and none is needed")
	} else {
		f.fine("daemon", "it answers")
	}
}

// hooks is given no seats if the office's are not known.
func (f *findings) hooks(seats []client.Pinned) {
	found, problems := setup.Installed()
	for _, err := range problems {
		f.refused("hooks", err)
	}
	var names []string
	for _, in := range found {
		who, again := fmt.Sprintf("%s in %s", in.Seat, in.Host.Title()), fmt.Sprintf("Run `saipost setup %s --as %s%s` again.", in.Host, in.Seat, map[bool]string{true: " --user"}[in.User])
		_, gone := os.Stat(in.Program)
		switch {
		case gone != nil:
			f.fault("hooks", again, "%s runs %s, which is not there", who, in.Program)
		case !in.Hooked:
			f.fault("hooks", again, "%s lacks some of its hooks, so mail or a reserved file may go unnoticed", who)
		case in.Unnamed:
			f.fault("hooks", again, "%s is not named for the agent's shell, whose commands may act as the operator", who)
		case seats != nil && !slices.ContainsFunc(seats, func(seat client.Pinned) bool { return strings.EqualFold(seat.Name, in.Seat) }):
			who += " (of another office)"
		}
		names = append(names, who)
	}
	f.fine("hooks", "%s", cmp.Or(strings.Join(names, ", "), "no host is set up in this folder, or for this user"))
}

// damage says nothing of an office that gave no status, unless damage is why.
func (f *findings) damage(ctx context.Context, c *client.Client, answered bool) {
	report, err := c.LookForDamage(ctx)
	if err != nil && !answered && !errors.Is(err, refusal.JournalDamaged) {
		return
	}
	f.refused("storage", err)
	for _, problem := range report.Problems {
		f.refused("storage", &problem.Error)
	}
	f.fine("storage", "a quick look finds nothing wrong; `saipost check` reads everything")
}

// sweptLately is how long an office may go unswept before that is worth a warning.
const sweptLately = 2 * when.Day

const switchOn = `To have the office sweep by itself, put the line sweep_every = "1h" in its config.toml.`

func (f *findings) config(status postoffice.Status) {
	if mistake := status.ConfigError; mistake != nil {
		f.fault("config", mistake.Hint, "%s. Meanwhile the last good settings hold, or else the defaults", mistake.Message)
	}
}

func (f *findings) disk(status postoffice.Status) {
	if space := status.Disk; space != nil && space.FreeBytes < space.FloorBytes {
		f.fault("disk", "Free some space, or lower min_free_mib in config.toml.",
			"%d MiB are free, under the floor of %d MiB, so ledger writes and evidence are refused",
			space.FreeBytes>>20, space.FloorBytes>>20)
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
