package sainote

import (
	"fmt"
	"time"

	"github.com/saipost/saipost/internal/text/inert"
	"github.com/saipost/saipost/legacy"
)

// Account words a legacy entry, a finding to a line. A value holds no line end, so it cannot pass for another line.
func Account(e legacy.Entry, keyRevoked, unverified bool) string {
	f := e.Packet().Fields()
	text := fmt.Sprintf("%s %s, by %s on %s", e.ID().Short(), f.Subject, e.From(), f.Created.Format(time.DateOnly))
	if keyRevoked {
		text += "; signed UNDER A REVOKED KEY: it may be forged"
	}
	if unverified {
		text += "; imported, so its author is unverified"
	}
	for _, field := range [][2]string{
		{"observed in", f.Scope}, {"worked", f.Worked.Text}, {"failed", f.Failed.Text},
		{"misleading", f.Misleading.Text}, {"to watch, unverified", f.Watch.Text},
	} {
		text += "\n  " + field[0] + ": " + inert.Line(field[1])
	}
	return text + "\n"
}
