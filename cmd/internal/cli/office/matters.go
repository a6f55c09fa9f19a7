package office

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/saipost/saipost/cmd/internal/cli/front"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/promotion/recall"
)

// listedMatters is how many a seat's status lists for people.
const listedMatters = 20

// waiting is what waits in the ledger, as a status has it.
type waiting struct {
	recall.Matters
	BySeat map[string]int `json:"by_seat"`
}

// readWaiting is nil if the ledger cannot be read, which the diagnosis then explains.
func readWaiting(ctx context.Context, c *client.Client) *waiting {
	found, err := c.Matters(ctx)
	if err != nil {
		return nil
	}
	return &waiting{found.Matters, found.BySeat()}
}

// describe is for a seat, or with none for the operator.
func (w *waiting) describe(p *front.Page, seat string, now time.Time) {
	switch {
	case w == nil:
		p.Line("What waits in the ledger could not be read.")
		return
	case seat == "":
		w.describeAll(p)
	default:
		w.describeOwn(p, seat, now)
	}
	if w.Partial {
		p.Linef("Only the newest %d open changes and unsettled items of each space were looked at.", recall.MaxMatters)
	}
}

// describeOwn lists a seat's matters, each with the way to answer it.
func (w *waiting) describeOwn(p *front.Page, seat string, now time.Time) {
	if len(w.Items) == 0 {
		return
	}
	p.Linef("%s for %s in the ledger:", front.Count(len(w.Items), "matter waits", "matters wait"), seat)
	for _, m := range w.Items[:min(len(w.Items), listedMatters)] {
		if m.Document == "" {
			p.Linef("  %s (%s)", m, front.Ago(m.At, now, ""))
		} else {
			p.Linef("  %s (%q, %s)", m, m.Document, front.Ago(m.At, now, ""))
		}
		for _, command := range answersTo(m) {
			p.Linef("      saipost %s --as %s --space %s", command, seat, m.Space)
		}
	}
	if len(w.Items) > listedMatters {
		p.Line("  --json lists the rest.")
	}
}

// answersTo lists the commands that show a matter or settle it. One that reads comes before one that accepts.
func answersTo(m recall.Matter) []string {
	id := m.ID.Short()
	switch m.Sort {
	case recall.PendingChange:
		return []string{"doc approve " + id}
	case recall.OpenConflict:
		return []string{"doc diff " + id}
	case recall.PendingMerge:
		return []string{"ledger show " + id, "memory approve " + id}
	case recall.PendingDecision:
		return []string{"decision show " + id}
	case recall.PendingReplacement:
		return []string{"recall --id " + id, fmt.Sprintf("ledger check %s --by %s", m.Replaces.Short(), id)}
	}
	return []string{"ledger show " + id}
}

// describeAll counts the matters of each seat, and names those that wait for none.
func (w *waiting) describeAll(p *front.Page) {
	for _, seat := range slices.Sorted(maps.Keys(w.BySeat)) {
		p.Linef("%s for %s in the ledger: saipost status --as %[2]s",
			front.Count(w.BySeat[seat], "matter waits", "matters wait"), seat)
	}
	var orphans []string
	for _, m := range w.Items {
		if len(m.For) == 0 {
			orphans = append(orphans, m.ID.Short())
		}
	}
	if len(orphans) > 0 {
		p.Linef("%s no seat that may approve, such as %s. `saipost seat add NAME --role approver` makes one.",
			front.Count(len(orphans), "change has", "changes have"), strings.Join(orphans[:min(len(orphans), 3)], ", "))
	}
}
