package hook

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/saipost/saipost/cmd/internal/project"
	"github.com/saipost/saipost/cmd/internal/session"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/postoffice"
)

// heldFile is a file that a tool is about to write, and another holds.
type heldFile struct {
	postoffice.Conflict
	typed string // by the agent itself
}

// guard stops an edit of a file that another holds, until the agent has been told so. Any failure lets it through.
func (h Hook) guard(ctx context.Context, e event, out io.Writer) error {
	held, err := h.heldFiles(ctx, e)
	if err != nil || len(held) == 0 {
		return err
	}
	m := h.memoryOf(e.Session)
	return m.update(ctx, func(told string) (string, error) { // for its lock; the cursor stays
		now := time.Now()
		known := m.readWarnings(now)
		untold := known.note(e, held, now)
		err := m.writeWarnings(known)
		if err != nil || len(untold) == 0 { // a denial that is not remembered would come again for ever
			return told, err
		}
		return told, json.NewEncoder(out).Encode(e.deny(describeHeld(untold)))
	})
}

func (h Hook) heldFiles(ctx context.Context, e event) (held []heldFile, err error) {
	files := e.files()
	if len(files) == 0 {
		return nil, nil
	}
	locator, err := project.NewLocator(h.Client.Home(), e.Folder)
	if err != nil {
		return nil, err
	}
	q := postoffice.PathQuery{Conversation: session.Named(e.Session)}
	typed := map[postoffice.Path]string{}
	for _, file := range files[:min(len(files), postoffice.MaxPaths)] {
		path, err := locator.File(file)
		if err == nil { // or else nobody can have reserved it by name, and the others still count
			q.Paths = append(q.Paths, path)
			typed[path] = file
		}
	}
	conflicts, err := h.Client.Conflicts(ctx, q)
	for _, conflict := range conflicts {
		held = append(held, heldFile{conflict, typed[conflict.Asked]})
	}
	return held, err
}

// filesNamed is how many files one denial lists.
const filesNamed = 5

// describeHeld has no word that the holder chose: its seat's name is the operator's, and the path the agent's own.
func describeHeld(held []heldFile) string {
	var text strings.Builder
	text.WriteString("Saipost: this edit was not made.\n")
	for _, f := range held[:min(len(held), filesNamed)] {
		name := f.typed
		if len(name) > 80 {
			name = "..." + name[len(name)-77:]
		}
		until := when.Stamp(f.Held.Until)
		fmt.Fprintf(&text, "- %s is reserved by %s until %s\n", refusal.Quote(name), f.Held.Holder(), until)
	}
	if more := len(held) - filesNamed; more > 0 {
		fmt.Fprintf(&text, "- and %d more of its files\n", more)
	}
	text.WriteString("Work on other files, or write to the holder with the saipost tool send. ")
	text.WriteString("A reservation is advice: if the edit must be made anyway, repeat the same call and it goes through.")
	return text.String()
}

// warning is what one agent has been told of one file and its holder.
type warning struct {
	At     time.Time       `json:"at"`
	Until  time.Time       `json:"until"`  // when the reservation was to end
	Denied []envelope.Hash `json:"denied"` // the calls; none once the agent has gone ahead
}

// warnings are by a hash of the agent, the file and the holder.
type warnings map[string]warning

// surelyRead is how long after a denial the model must have seen it. Before that, another edit of the file
// may be of the same batch of calls, which the model wrote before any of them ran.
const surelyRead = time.Minute

// note records a call, and returns the files for which it is to be denied.
func (known warnings) note(e event, held []heldFile, now time.Time) (untold []heldFile) {
	call := envelope.HashOf([]byte(e.Input))
	for _, f := range held {
		key := envelope.HashOf(fmt.Appendf(nil, "%q %q %q", e.Subagent, f.Asked, f.Held.Seat)).Hex()
		w, found := known[key]
		if !found {
			w = warning{At: now, Until: f.Held.Until}
		}
		if found && (len(w.Denied) == 0 || slices.Contains(w.Denied, call) || now.Sub(w.At).Abs() > surelyRead) {
			w.Denied = nil
		} else {
			w.Denied = append(w.Denied, call)
			untold = append(untold, f)
		}
		known[key] = w
	}
	return untold
}

const (
	warningsSuffix = ".warnings"
	maxWarnings    = 8 << 20 // bytes
)

// readWarnings leaves out those that are over, so that a reservation which is extended is told of again.
// It keeps them for a while longer, as the office's clock may be behind this one.
func (m memory) readWarnings(now time.Time) warnings {
	var known warnings
	text, _ := disk.ReadFile(disk.OS{}, m.path+warningsSuffix, maxWarnings)
	if json.Unmarshal(text, &known) != nil || known == nil {
		return warnings{}
	}
	maps.DeleteFunc(known, func(_ string, w warning) bool { return now.After(w.Until) && now.Sub(w.At) > 10*surelyRead })
	return known
}

func (m memory) writeWarnings(known warnings) error {
	text, err := json.Marshal(known)
	if err != nil {
		return err
	}
	return os.WriteFile(m.path+warningsSuffix, text, 0o600)
}
