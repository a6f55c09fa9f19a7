package setup

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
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
	place := servers + "/" + name
	switch {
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

const serverTables = "mcp_servers"

// forwarded names what saipost reads from its environment, of which Codex passes a server almost nothing.
var forwarded = []string{
	"SAIPOST_ONLY", "SAIPOST_HOME", "SAIPOST_OFFICE", "SAIPOST_TLS_CA",
	"XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS",
}

// editTables sets or removes the seat's server in Codex's TOML.
func (j *job) editTables(f *file) error {
	t, err := parseTOML(f)
	if err != nil {
		return err
	}
	if off := t.find("features", "hooks"); off != nil && f.text[off.value.from:off.value.to] == "false" {
		j.warnOfHooksOff(f, "features.hooks")
	}
	for _, candidate := range slices.Sorted(maps.Keys(t.servers)) {
		line := func() int { return t.lineOf(serverTables, candidate) }
		if err := j.meetServer(f, line, candidate, t.servers[candidate]); err != nil {
			return err
		}
	}

	name := j.name
	switch {
	case j.Undo && name == "":
		return nil
	case t.find(serverTables) != nil:
		return t.refuseInline(serverTables)
	case j.Undo:
		t.remove(serverTables, name)
		f.removed = t.servers[name].lines(serverTables + "." + name)
	case name == "":
		t.addServer(serverName(j.Seat), j.server())
	default:
		if err := t.updateServer(name, j.server()); err != nil {
			return err
		}
	}
	_, err = parseTOML(f)
	return err
}

func (t *tomlFile) refuseInline(key ...string) error {
	name := strings.Join(key, ".")
	return t.refuse(t.lineOf(key...), name+" is an inline table, which setup cannot edit").
		WithHint("Nothing was changed. Give each server a heading of its own, as [%s.NAME], then run the command again.", serverTables)
}

func (t *tomlFile) addServer(name string, server launch) {
	place, variables := serverTables+"."+name, "env_vars = "+encode(forwarded)
	t.append("["+place+"]", "command = "+encode(server.Command), "args = "+encode(server.Args), variables)
	t.added = append(server.lines(place), place+"."+variables)
}

// updateServer keeps what the user or Codex has added to the table.
func (t *tomlFile) updateServer(name string, want launch) error {
	command, args, variables := t.find(serverTables, name, "command"), t.find(serverTables, name, "args"), t.find(serverTables, name, "env_vars")
	if command == nil || args == nil {
		return t.refuseInline(serverTables, name)
	}
	type replacement struct {
		at   span
		with string
	}
	var edits []replacement
	place, have := serverTables+"."+name, t.servers[name]
	if have.Command != want.Command {
		edits = append(edits, replacement{command.value, encode(want.Command)})
	}
	if !slices.Equal(have.Args, want.Args) {
		edits = append(edits, replacement{args.value, encode(want.Args)})
	}
	t.report(have.lines(place), want.lines(place))

	missing := slices.DeleteFunc(slices.Clone(forwarded), func(v string) bool { return variables != nil && slices.Contains(variables.strings, v) })
	if len(missing) > 0 {
		t.added = append(t.added, place+".env_vars += "+encode(missing))
		switch {
		case variables == nil: // above args, and with the same dotted key if it has one
			line := t.text[args.lines.from:args.lastKey] + "env_vars = " + encode(missing) + t.newline
			edits = append(edits, replacement{span{args.lines.from, args.lines.from}, line})
		case t.text[variables.value.from] == '[':
			front := variables.value.from
			edits = append(edits, replacement{span{front, front + 1}, strings.TrimSuffix(encode(missing), "]") + ","})
		default:
			return t.refuse(t.lineAt(variables.value.from), "env_vars is not an array")
		}
	}
	slices.SortFunc(edits, func(a, b replacement) int { return b.at.from - a.at.from })
	for _, edit := range edits {
		t.splice(edit.at, edit.with)
	}
	return nil
}
