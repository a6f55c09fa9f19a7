package setup

import (
	"fmt"
	"slices"
	"strings"
)

// seatVariable names the seat for the commands that an agent runs in its shell,
// which would otherwise act as the operator. With several seats it lists them
// all, and saipost then takes the one in SAIPOST_ONLY, or asks for --as.
const seatVariable = "SAIPOST_SEAT"

// shellSeats returns the value that the variable is to have, which is empty for
// none. It reports false if nothing is to change, as when the user has set it.
func (j *job) shellSeats(f *file, have string) (want string, change bool) {
	want = strings.Join(j.seats(), ",")
	if have == want || j.Undo && (have == "" || !j.present) {
		return have, false
	}
	ours := append(j.seats(), j.Seat)
	for name := range strings.SplitSeq(have, ",") {
		if have != "" && !slices.ContainsFunc(ours, func(seat string) bool { return strings.EqualFold(seat, name) }) {
			j.warnings = append(j.warnings, fmt.Sprintf("%s sets %s to another seat, and the agent's shell acts as that.", f.path, seatVariable))
			return have, false
		}
	}
	return want, true
}

// noteVariable records a change of the variable for a Change.
func (f *file) noteVariable(place, have, want string) {
	if have != "" {
		f.removed = append(f.removed, place+" = "+encode(have))
	}
	if want != "" {
		f.added = append(f.added, place+" = "+encode(want))
	}
}

// editEnv sets the variable in Claude Code's env, which every command of a session gets.
func (j *job) editEnv(d *document) error {
	const place = "/env/" + seatVariable
	if err := d.expect("", "env", '{'); err != nil {
		return err
	}
	member := d.root.Find(place)
	have := stringOf(member)
	want, change := j.shellSeats(d.file, have)
	switch {
	case !change:
		return nil
	case member == nil:
		d.ensure("/env", "{}")
		d.add("/env", seatVariable, encode(want))
	case want == "":
		d.remove(place)
	default:
		d.replace(place, encode(want))
	}
	d.noteVariable("env."+seatVariable, have, want)
	return nil
}

// editShellPolicy sets the variable among those that Codex gives its shell.
func (j *job) editShellPolicy(f *file) error {
	t, err := parseTOML(f)
	if err != nil {
		return err
	}
	have := t.shellSeats
	want, change := j.shellSeats(f, have)
	if !change {
		return nil
	}
	before := f.text
	t.setString([]string{"shell_environment_policy", "set"}, seatVariable, have, want)

	const place = "shell_environment_policy.set." + seatVariable
	edited, _ := parseTOML(f) // nil if the edit left no valid TOML
	if edited == nil || edited.shellSeats != want {
		f.text = before
		j.warnings = append(j.warnings, fmt.Sprintf("In %s, make %s %s by hand: setup cannot edit that table.", f.path, place, encode(want)))
		return nil
	}
	f.noteVariable(place, have, want)
	return nil
}
