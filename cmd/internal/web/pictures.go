package web

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
)

// flow is the picture of who writes to whom: senders on the left, recipients on the right.
type flow struct {
	Senders, Recipients []end
	Bands               []band
}

// end is a seat on one side. Its Seat is empty if it stands for all the quieter ones.
type end struct {
	Seat, Label     string
	Count, Hue      int
	Y, Height, Text float64
	filled          float64
}

type band struct {
	From, To *end
	Count    int
	Path     string
	Width    float64
}

// The flow's measures, in the units of its viewBox.
const (
	flowSeats           = 6
	flowLeft, flowRight = 104, 316
	flowInk, flowGap    = 104.0, 15.0
	flowHeight          = flowInk + flowGap*(flowSeats+1)
)

// side lays out the busiest seats, and says which end each seat has.
func side(counts map[string]int, total int, hues map[string]int) (ends []end, place map[string]int) {
	names := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], strings.Compare(a, b)) })
	slices.Sort(names[:min(len(names), flowSeats)]) // by name, so that seats keep their places as mail arrives
	place = map[string]int{}
	for i, name := range names {
		if i < flowSeats {
			if hues[name] == 0 {
				hues[name] = 1 + len(hues)%flowSeats
			}
			ends = append(ends, end{Seat: name, Label: excerpt(min(11, 13-len(strconv.Itoa(total))), name), Hue: hues[name]})
		} else if i == flowSeats {
			ends = append(ends, end{Label: fmt.Sprint(len(names)-flowSeats, " more")})
		}
		place[name] = len(ends) - 1
		ends[len(ends)-1].Count += counts[name]
	}
	gap := (flowHeight - flowInk) / float64(len(ends))
	for i, y := 0, gap/2; i < len(ends); i++ {
		e := &ends[i]
		e.Y, e.Height = y, flowInk*float64(e.Count)/float64(total)
		e.Text, y = y+e.Height/2, y+e.Height+gap
	}
	return ends, place
}

// take gives a band the next stretch of an end, and returns its middle.
func (e *end) take(width float64) float64 {
	e.filled += width
	return e.Y + e.filled - width/2
}

func flowOf(sightings []sighting) (f flow) {
	routes, sent, received, hues := map[route]int{}, map[string]int{}, map[string]int{}, map[string]int{}
	for _, s := range sightings {
		routes[s.route]++
	}
	for r, n := range routes {
		sent[r.from] += n
		received[r.to] += n
	}
	var left, right map[string]int
	f.Senders, left = side(sent, len(sightings), hues)
	f.Recipients, right = side(received, len(sightings), hues)
	var counts [flowSeats + 1][flowSeats + 1]int
	for r, n := range routes {
		counts[left[r.from]][right[r.to]] += n
	}
	for i := range f.Senders {
		for j := range f.Recipients {
			if b := (band{From: &f.Senders[i], To: &f.Recipients[j], Count: counts[i][j]}); b.Count > 0 {
				width := flowInk * float64(b.Count) / float64(len(sightings))
				b.Path, b.Width = curve(flowLeft, b.From.take(width), flowRight, b.To.take(width)), max(width, 0.6)
				f.Bands = append(f.Bands, b)
			}
		}
	}
	return f
}

// curve is the SVG path of a line that leaves and arrives level.
func curve(x1, y1, x2, y2 float64) string {
	return fmt.Sprintf("M%.1f %.1fC%.1f %.1f %.1f %.1f %.1f %.1f", x1, y1, (x1+x2)/2, y1, (x1+x2)/2, y2, x2, y2)
}

// volume is the picture of how much arrived when, from the oldest sighting to the present.
type volume struct {
	Step, Start, Middle string
	Most, BarWidth      int
	Bars                []bar
}

type bar struct {
	X, Y, Height, Count int
	From                time.Time
}

// The volume's measures, in the units of its viewBox.
const (
	fewestBars, mostBars  = 12, 48
	barsLeft, barsWidth   = 44, 376
	barsFloor, barsHeight = 186, 174
)

func volumeOf(sightings []sighting, now time.Time) (v volume) {
	if len(sightings) == 0 {
		return v
	}
	const s, m, h, d = time.Second, time.Minute, time.Hour, when.Day
	var step time.Duration
	var bars int
	for _, step = range []time.Duration{2 * s, 5 * s, 15 * s, 30 * s, m, 2 * m, 5 * m, 15 * m, h, 3 * h, 12 * h, d, 3 * d, 7 * d, 28 * d, 91 * d} {
		bars = int(now.Truncate(step).Sub(sightings[len(sightings)-1].at.Truncate(step))/step) + 1
		if bars <= mostBars {
			break
		}
	}
	bars = max(fewestBars, min(bars, mostBars))
	start, layout := now.UTC().Truncate(step).Add(time.Duration(1-bars)*step), time.TimeOnly
	if step >= d {
		layout = time.DateOnly
	} else if step >= m {
		layout = "2 Jan 15:04"
	}
	v = volume{Step: when.Rough(step), Start: start.Format(layout), Middle: start.Add(time.Duration(bars) * step / 2).Format(layout), Bars: make([]bar, bars)}
	for _, seen := range sightings {
		b := &v.Bars[max(0, min(bars-1, int(seen.at.Sub(start)/step)))] // the office's clock may be ahead of ours
		b.Count++
		v.Most = max(v.Most, b.Count)
	}
	v.BarWidth = barsWidth * 4 / 5 / len(v.Bars)
	for i := range v.Bars {
		b := &v.Bars[i]
		b.Height = (b.Count*barsHeight + v.Most - 1) / v.Most
		b.X, b.Y, b.From = barsLeft+i*barsWidth/len(v.Bars), barsFloor-b.Height, start.Add(time.Duration(i)*step)
	}
	return v
}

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
