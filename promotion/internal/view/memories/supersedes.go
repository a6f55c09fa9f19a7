package memories

import (
	"github.com/saipost/saipost/promotion/internal/index"
)

// Supersedes reports whether a supersedes link to a memory takes effect.
func Supersedes(r *index.Reader, link, first index.Entry) bool {
	_, found := space{r.Space}.named(link.Link.Source)
	entitled := link.Seat == first.Seat || r.Approver(link.Seat)
	return found && entitled && !r.Withdrawn(link) && !r.Revoked(link)
}
