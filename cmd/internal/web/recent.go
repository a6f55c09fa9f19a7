package web

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
)

// pictured is how many of the newest messages the pictures are drawn from.
const pictured = 10_000

// sighting is the part of a header that the pictures need. None of it ever changes.
type sighting struct {
	id envelope.Hash
	route
	at time.Time
}

type route struct{ from, to string }

// recent keeps the newest messages, so that a page reads only those that came since the last one.
type recent struct {
	mu   sync.Mutex
	kept []sighting // newest first; replaced, never changed
}

// read scans back to the newest message that it has. If a restore took that away, it starts afresh.
func (r *recent) read(ctx context.Context, c *client.Client) ([]sighting, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var fresh []sighting
	q := postoffice.Query{State: postoffice.AnyState, Backward: true, Peek: true, Limit: 8}
	for more := true; more && len(fresh) < pictured; q.Limit = min(8*q.Limit, pictured-len(fresh)) {
		page, err := c.Scan(ctx, q)
		if err != nil {
			return nil, err
		}
		q.Cursor, more = page.Cursor, page.More
		for _, item := range page.Items {
			if len(r.kept) > 0 && item.ID == r.kept[0].id {
				fresh, more = slices.Concat(fresh, r.kept), false
				break
			}
			fresh = append(fresh, sighting{item.ID, route{item.From, item.To}, item.ReceivedAt})
		}
	}
	r.kept = fresh[:min(len(fresh), pictured)]
	return r.kept, nil
}
