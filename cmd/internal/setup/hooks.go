package setup

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"
)

// maxHandlers is the most that one seat may have in a file, copies included.
const maxHandlers = 100

// group is the handlers of one matcher. Every host reads none as "always".
type group struct {
	Matcher string    `json:"matcher,omitempty"`
	Hooks   []handler `json:"hooks"`
}

type handler struct {
	Type        string `json:"type"`
	Command     string `json:"command"`
	Timeout     int64  `json:"timeout"`
	AsyncRewake bool   `json:"asyncRewake,omitempty"`
}

// installed is one of the seat's handlers in a file.
type installed struct {
	trigger
	group, place string
	command      string
}

// editHooks adds, updates or removes the seat's handlers. An update changes
// only the command, and in place, as Codex keeps its trust by position.
func (j *job) editHooks(d *document) error {
	if err := d.expect("", "hooks", '{'); err != nil {
		return err
	}
	for _, want := range j.Host.triggers() {
		if err := d.expect("/hooks", want.event, '['); err != nil {
			return err
		}
	}
	have, err := j.findHandlers(d)
	if err != nil {
		return err
	}
	for _, h := range have {
		j.hooks = append(j.hooks, h.trigger)
	}
	if j.Undo {
		for _, h := range have {
			d.removed = append(d.removed, h.line(h.command))
		}
		for _, h := range slices.Backward(have) { // so that the places of the rest stay true
			if len(entries(d.root.Find(h.group+"/hooks"))) == 1 {
				h.place = h.group
			}
			d.remove(h.place)
		}
		return nil
	}

	for _, h := range have {
		if command := j.hookLine(h.wake); command != h.command {
			d.replace(h.place+"/command", encode(command))
			d.report([]string{h.line(h.command)}, []string{h.line(command)})
		}
	}
	for _, want := range j.Host.triggers() {
		if slices.Contains(j.hooks, want) {
			continue
		}
		if len(entries(d.root.Find("/hooks"))) == 0 {
			d.ensure("/hooks", "{}")
		}
		command := j.hookLine(want.wake)
		d.ensure("/hooks/"+want.event, "[]")
		handlers := []handler{{"command", command, j.Host.timeout(want), want.wake}}
		d.add("/hooks/"+want.event, "", encode(group{j.Host.matcher(want), handlers}))
		d.added = append(d.added, want.line(command))
	}
	return nil
}

// line describes a handler for a Change.
func (t trigger) line(command string) string { return "hooks." + t.event + " = " + encode(command) }

// findHandlers returns the seat's handlers in the order of the file, under any event.
func (j *job) findHandlers(d *document) (found []installed, err error) {
	for _, event := range entries(d.root.Find("/hooks")) {
		if event.value.Value.Kind() != '[' || strings.ContainsFunc(event.name, func(c rune) bool { return !unicode.IsLetter(c) }) {
			continue
		}
		for _, g := range entries(event.value) {
			handlers := g.value.Find("/hooks")
			if handlers == nil || handlers.Value.Kind() != '[' {
				continue
			}
			for _, h := range entries(handlers) {
				command := stringOf(h.value.Find("/command"))
				run := j.Host.shell().split(command)
				if seat := run.seat("hook"); seat == "" || !j.isSaipost(run.Command) || !j.meet(seat) {
					continue
				}
				if len(found) == maxHandlers {
					return nil, d.refuse(d.lineAt(h.value.StartOffset), fmt.Sprintf("the seat has over %d hooks", maxHandlers))
				}
				if err := d.expect("/hooks", event.name, '['); err != nil {
					return nil, err
				}
				place := "/hooks/" + event.name + "/" + g.name
				found = append(found, installed{trigger{event.name, slices.Contains(run.Args, wakeFlag)}, place, place + "/hooks/" + h.name, command})
			}
		}
	}
	return found, nil
}

// isSaipost also knows a renamed binary, by the servers that run it.
func (j *job) isSaipost(program string) bool {
	return strings.HasPrefix(strings.ToLower(path.Base(program)), "saipost") || slices.Contains(j.programs, program)
}
