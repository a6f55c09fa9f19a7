// Package setup connects a seat to an agent's host, by adding an MCP server,
// hooks and the seat's name to the host's settings.
// Make reads and decides; Plan.Apply writes.
//
// The files are the user's. Every edit is a splice, so all other bytes stay as
// they are, and an undo takes the same bytes out again. Entries are known by
// what they run, so that they are still found after the host rewrites a file.
// No permission or trust setting is ever touched.
package setup

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/disk"
)

// Action is what happens to a file.
type Action string

// The actions.
const (
	Create Action = "create"
	Update Action = "update"
	Remove Action = "remove"
)

// Change is what happens to one file. Its lines read `place = value`, one for
// each of saipost's own settings. They never show another, which could be a secret.
type Change struct {
	Path    string   `json:"path"`
	Action  Action   `json:"action"`
	Added   []string `json:"added,omitempty"`
	Removed []string `json:"removed,omitempty"`
}

// Plan is what a Request comes to. It has no Changes if all is as asked.
type Plan struct {
	Changes []Change `json:"changes"`
	// Server is the name of the seat's MCP server.
	Server string `json:"server"`
	// Seats are those set up in these files afterwards, sorted.
	Seats []string `json:"seats"`
	// Next is what the user must still do in the host.
	Next []string `json:"next"`

	files  []*file // those that change
	vacate string  // a folder to remove, if that leaves it empty
}

// job is a Request under way.
type job struct {
	Request
	receipt  *receipt
	programs []string  // that saipost is known to be, or to have been
	name     string    // of the seat's server, if it has one
	runs     launch    // what that runs now
	others   []string  // seats
	present  bool      // whether the seat had any entry before
	hooks    []trigger // that the seat had before
	warnings []string
}

// Make works out what has to change, and writes nothing.
func Make(r Request) (Plan, error) {
	if err := r.check(); err != nil {
		return Plan{}, err
	}
	at, err := r.layout()
	if err != nil {
		return Plan{}, err
	}
	files, err := at.read(r.User)
	if err != nil {
		return Plan{}, err
	}
	j := &job{Request: r, receipt: readReceipt(at), programs: []string{filepath.ToSlash(r.Program)}}
	if err := j.edit(files[0], files[len(files)-1]); err != nil {
		return Plan{}, err
	}

	plan := Plan{Changes: []Change{}, Server: serverName(r.Seat), Seats: j.seats()}
	for _, f := range files {
		if err := j.settle(f); err != nil {
			return Plan{}, err
		}
		if f.changes() {
			plan.files = append(plan.files, f)
			plan.Changes = append(plan.Changes, Change{f.path, f.action(), f.added, f.removed})
		}
	}
	plan.Next = j.next(at, plan)
	if len(plan.files) > 0 {
		plan.vacate = j.settleFolder(at.folder)
		plan.files = append(plan.files, j.receipt.update(j.present || len(j.others) > 0, len(plan.Seats) > 0)...)
	}
	return plan, nil
}

// read returns the file of servers and then, if it is another, the file of hooks.
func (at layout) read(private bool) (files []*file, err error) {
	for _, path := range slices.Compact([]string{at.servers, at.hooks}) {
		f, err := readFile(path, private)
		if err != nil {
			return nil, err
		}
		if len(files) > 0 && files[0].target == f.target {
			return nil, refusal.BadSettings.New("%s and %s are links to one file", files[0].path, path)
		}
		files = append(files, f)
	}
	return files, nil
}

func (j *job) edit(servers, hooks *file) error {
	var err error
	if j.Host == Codex {
		err = j.editTables(servers)
	} else {
		err = j.editJSON(servers, j.editServers)
	}
	if err != nil {
		return err
	}
	if err := j.editJSON(hooks, j.editHooks); err != nil {
		return err
	}
	// Only now are all the seats known. Gemini CLI has no setting for its shell's variables.
	switch j.Host {
	case Claude:
		return j.editJSON(hooks, j.editEnv)
	case Codex:
		return j.editShellPolicy(servers)
	}
	return nil
}

// settle decides whether an edited file is to exist, and refuses one that must not be written.
func (j *job) settle(f *file) error {
	if !f.edited() {
		return nil
	}
	if j.Undo {
		_, wasThere := j.receipt.found(f.path)
		f.gone = f.text == "" && !f.marked && !wasThere
	} else if f.exists() && f.before == "" {
		j.receipt.note(f.path, "")
	}
	switch {
	case f.exists() && f.info.Mode()&0o200 == 0:
		return refusal.SettingsUnwritable.New("%s is read-only", f.path)
	case len(f.after()) > maxFile:
		return refusal.BadSettings.New("%s would be over %d bytes", f.path, maxFile)
	}
	return nil
}

// settleFolder returns the host's folder if an undo may remove it.
func (j *job) settleFolder(folder string) string {
	if _, wasThere := j.receipt.found(folder); j.Undo && !wasThere {
		return folder
	}
	if empty, _ := (disk.OS{}).Empty(folder); empty && !j.Undo {
		j.receipt.note(folder, "")
	}
	return ""
}

// meet records an entry of a seat, and reports whether that is the requested one.
func (j *job) meet(seat string) bool {
	if strings.EqualFold(seat, j.Seat) {
		j.present = true
		return true
	}
	j.others = append(j.others, seat)
	return false
}

// meetServer notes a server that is the requested seat's, and refuses a second one, or a stranger that has its name.
func (j *job) meetServer(f *file, line func() int, name string, server launch) error {
	seat := server.seat("mcp")
	if seat != "" && strings.EqualFold(name, serverName(seat)) {
		j.programs = append(j.programs, filepath.ToSlash(server.Command))
		if j.meet(seat) {
			if j.name != "" {
				return f.refuse(line(), "the seat's server is there twice")
			}
			j.name, j.runs = name, server
			return nil
		}
	}
	if !j.Undo && strings.EqualFold(name, serverName(j.Seat)) {
		return refusal.SettingsConflict.New("%s, line %d: the MCP server %s does not run `saipost mcp --as %s`", f.path, line(), name, j.Seat)
	}
	return nil
}

func (j *job) seats() []string {
	seats := append([]string{}, j.others...)
	if !j.Undo {
		seats = append(seats, j.Seat)
	}
	slices.SortStableFunc(seats, func(a, b string) int { return strings.Compare(strings.ToLower(a), strings.ToLower(b)) })
	return slices.CompactFunc(seats, strings.EqualFold)
}
