package setup

import (
	"errors"
	"slices"
	"strings"

	"github.com/saipost/saipost/internal/refusal"
)

// Installation is one seat in the settings of one host.
type Installation struct {
	Host Host
	Seat string
	User bool // in the user's own settings, and not the project's
	// Program is the saipost that its server runs.
	Program string
	// Hooked says that it has every hook that this version would write.
	Hooked bool
	// Unnamed says that the host could name the seat for the agent's shell, and does not.
	Unnamed bool
}

// Installed reads the settings of every host, in the working folder and the user's own. One that is unreadable hides no other.
func Installed() (found []Installation, problems []error) {
	for _, host := range Hosts() {
		for _, user := range []bool{false, true} {
			// Planning an undo finds a seat's entries, and the other seats.
			all, _, err := survey(Request{Host: host, User: user, Undo: true})
			if err != nil && !errors.Is(err, refusal.BadSetupPath) {
				problems = append(problems, err)
			}
			for _, seat := range all.seats() {
				j, removed, _ := survey(Request{Host: host, User: user, Undo: true, Seat: seat})
				named := slices.ContainsFunc(removed, func(line string) bool { return strings.Contains(line, "."+seatVariable+" = ") })
				hooked := !slices.ContainsFunc(host.triggers(), func(want trigger) bool { return !slices.Contains(j.hooks, want) })
				found = append(found, Installation{host, seat, user, j.runs.Command, hooked, !named && host != Gemini})
			}
		}
	}
	return found, problems
}

// SeatsIn lists the seats that any host runs in a folder, as far as its settings can be read.
func SeatsIn(folder string) (seats []string) {
	for _, host := range Hosts() {
		found, _, _ := survey(Request{Host: host, Project: folder, Undo: true})
		seats = append(seats, found.seats()...)
	}
	return seats
}

func survey(r Request) (j *job, removed []string, err error) {
	j = &job{Request: r, receipt: &receipt{}}
	at, err := r.layout()
	var files []*file
	if err == nil {
		files, err = at.read(r.User)
	}
	if err == nil {
		err = j.edit(files[0], files[len(files)-1])
	}
	for _, f := range files {
		removed = append(removed, f.removed...)
	}
	return j, removed, err
}
