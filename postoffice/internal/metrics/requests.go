package metrics

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/saipost/saipost/postoffice"
)

// bounds are the upper ends of the duration buckets, in seconds.
var bounds = [...]float64{0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60, math.Inf(1)}

// Requests counts answered requests. The zero value is ready, and safe for concurrent use.
type Requests struct {
	mu         sync.Mutex
	routes     map[string]*routeCounts
	deliveries map[postoffice.Outcome]int64
}

type routeCounts struct {
	statuses map[int]int64
	buckets  [len(bounds)]int64
	seconds  float64
}

// Count adds one request. route is its pattern, never its path.
func (r *Requests) Count(route string, status int, deliveries []postoffice.Delivery, took time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.routes == nil {
		r.routes, r.deliveries = map[string]*routeCounts{}, map[postoffice.Outcome]int64{}
	}
	counts := r.routes[route]
	if counts == nil {
		counts = &routeCounts{statuses: map[int]int64{}}
		r.routes[route] = counts
	}
	bucket, _ := slices.BinarySearch(bounds[:], took.Seconds())
	counts.statuses[status]++
	counts.buckets[bucket]++
	counts.seconds += took.Seconds()
	for _, d := range deliveries {
		r.deliveries[d.Status]++
	}
}

// Requests adds what r has counted.
func (p *Page) Requests(r *Requests) {
	r.mu.Lock()
	defer r.mu.Unlock()
	p.family("deliveries_total", counter, "Envelopes handed in since the daemon started, by what became of them.")
	for _, outcome := range []postoffice.Outcome{postoffice.Accepted, postoffice.Duplicate, postoffice.Quarantined, postoffice.Refused} {
		p.sample("deliveries_total", float64(r.deliveries[outcome]), label{"status", string(outcome)})
	}
	routes := slices.Sorted(maps.Keys(r.routes))
	p.family("requests_total", counter, "Requests answered since the daemon started, by route and HTTP status.")
	for _, route := range routes {
		statuses := r.routes[route].statuses
		for _, status := range slices.Sorted(maps.Keys(statuses)) {
			p.sample("requests_total", float64(statuses[status]), label{"route", route}, label{"code", strconv.Itoa(status)})
		}
	}
	p.family("request_duration_seconds", histogram, "Time taken to answer, including any wait that was asked for.")
	for _, route := range routes {
		var count int64
		for i, bound := range bounds {
			count += r.routes[route].buckets[i]
			p.sample("request_duration_seconds_bucket", float64(count), label{"route", route}, label{"le", number(bound)})
		}
		p.sample("request_duration_seconds_sum", r.routes[route].seconds, label{"route", route})
		p.sample("request_duration_seconds_count", float64(count), label{"route", route})
	}
}
