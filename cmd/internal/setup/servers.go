package setup

import (
	"encoding/json"
	"slices"
)

// editServers sets or removes the seat's entry in mcpServers. An update keeps
// what the user has added to the entry, such as env.
func (j *job) editServers(d *document) error {
	const servers = "/mcpServers"
	if err := d.expect("", "mcpServers", '{'); err != nil {
		return err
	}
	for _, member := range entries(d.root.Find(servers)) {
		var server launch
		if json.Unmarshal([]byte(compact(member.value)), &server) != nil || member.value.Find("/command") == nil || member.value.Find("/args") == nil {
			server = launch{}
		}
		line := func() int { return d.lineAt(member.first.StartOffset) }
		if err := j.meetServer(d.file, line, member.name, server); err != nil {
			return err
		}
	}

	name, have, want := j.name, j.runs, j.server()
	switch place := servers + "/" + name; {
	case j.Undo && name == "":
	case j.Undo:
		d.remove(place)
		d.removed = append(d.removed, have.lines("mcpServers."+name)...)
	case name == "":
		d.ensure(servers, "{}")
		d.add(servers, serverName(j.Seat), encode(want))
		d.added = append(d.added, want.lines("mcpServers."+serverName(j.Seat))...)
	default:
		if have.Command != want.Command {
			d.replace(place+"/command", encode(want.Command))
		}
		if !slices.Equal(have.Args, want.Args) {
			d.replace(place+"/args", encode(want.Args))
		}
		d.report(have.lines("mcpServers."+name), want.lines("mcpServers."+name))
	}
	return nil
}

// lines describes a server for a Change.
func (l launch) lines(place string) []string {
	return []string{place + ".command = " + encode(l.Command), place + ".args = " + encode(l.Args)}
}

// report records the lines that differ between two descriptions of one entry.
func (f *file) report(before, after []string) {
	for i := range before {
		if before[i] != after[i] {
			f.removed, f.added = append(f.removed, before[i]), append(f.added, after[i])
		}
	}
}
