package metrics

import (
	"os"
	runtimemetrics "runtime/metrics"
	"time"

	"github.com/saipost/saipost/postoffice"
)

const (
	// maxSeats is how many seats get series of their own.
	maxSeats = 200
	// otherSeats stands for the rest. No seat can have this name.
	otherSeats = "(others)"
)

var oneIf = map[bool]float64{true: 1}

// Parts adds which parts of the office answered.
func (p *Page) Parts(store, status, ledger error) {
	p.family("healthy", gauge, "1 if this part of the office answered, and otherwise 0.")
	p.sample("healthy", oneIf[store == nil], label{"part", "store"})
	p.sample("healthy", oneIf[status == nil], label{"part", "status"})
	p.sample("healthy", oneIf[ledger == nil], label{"part", "ledger"})
}

// Faults adds what fails the health check while mail still flows.
func (p *Page) Faults(config, sweep bool) {
	p.single("config_error", gauge, "1 while config.toml has a mistake, and the last good settings hold.", oneIf[config])
	p.single("sweep_refused", gauge, "1 while mail is overdue, and sweeps are refused as CLOCK_LEAPT.", oneIf[sweep])
}

// Status adds the operator's view of the mail.
func (p *Page) Status(status postoffice.Status) {
	p.single("seats", gauge, "Enrolled seats.", float64(len(status.Seats)))
	seats := capped(status.Seats)
	p.family("messages", gauge, "Messages in a seat's inbox, by state.")
	for _, s := range seats {
		p.sample("messages", float64(s.Unread), label{"seat", s.Seat}, label{"state", "unread"})
		p.sample("messages", float64(s.Read), label{"seat", s.Seat}, label{"state", "read"})
		p.sample("messages", float64(s.Expired), label{"seat", s.Seat}, label{"state", "expired"})
	}
	p.family("urgent_messages", gauge, "Unread messages that are urgent, counted up to 1,000.")
	for _, s := range seats {
		p.sample("urgent_messages", float64(s.Urgent), label{"seat", s.Seat})
	}
	p.family("overdue_messages", gauge, "Messages that are due, and wait for a sweep.")
	for _, s := range seats {
		p.sample("overdue_messages", float64(s.Overdue), label{"seat", s.Seat})
	}
	p.family("oldest_unread_age_seconds", gauge, "How long the oldest unread message has waited, or 0.")
	for _, s := range seats {
		age := 0.0
		if !s.OldestUnread.IsZero() {
			age = max(0, status.At.Sub(s.OldestUnread).Seconds())
		}
		p.sample("oldest_unread_age_seconds", age, label{"seat", s.Seat})
	}
	p.presence(status.Seats)
	p.single("last_sweep_timestamp_seconds", gauge, "When the whole office was last swept without a problem, or 0.", float64(max(0, status.LastSweep.Unix())))
	if disk := status.Disk; disk != nil {
		p.single("disk_free_bytes", gauge, "Free space at the office's folder.", float64(disk.FreeBytes))
		p.single("disk_floor_bytes", gauge, "Below this, ledger writes and evidence are refused.", float64(disk.FloorBytes))
	}
	if held := status.Quarantine; held != nil {
		p.single("quarantine_entries", gauge, "Entries in the quarantine.", float64(held.Entries))
		p.single("quarantine_bytes", gauge, "What the quarantine takes of its cap.", float64(held.Bytes))
		p.single("quarantine_dropped_total", counter, "Entries that the cap has pushed out.", float64(held.Dropped))
	}
}

func (p *Page) presence(seats []postoffice.SeatStatus) {
	counts, paused := map[postoffice.Presence]float64{}, 0.0
	for _, s := range seats {
		counts[s.Presence] += oneIf[!s.Retired]
		paused += oneIf[!s.Wakes.PausedUntil.IsZero()]
	}
	p.family("presence_seats", gauge, "Seats that are not retired, by presence.")
	for _, state := range []postoffice.Presence{postoffice.Waiting, postoffice.Active, postoffice.Away, postoffice.Never} {
		p.sample("presence_seats", counts[state], label{"presence", string(state)})
	}
	p.single("paused_seats", gauge, "Seats that are not woken, as they have had their wakes_per_hour.", paused)
}

// capped sums the seats past maxSeats into one.
func capped(seats []postoffice.SeatStatus) []postoffice.SeatStatus {
	if len(seats) <= maxSeats {
		return seats
	}
	rest := postoffice.SeatStatus{Seat: otherSeats}
	for _, s := range seats[maxSeats:] {
		rest.Unread, rest.Read, rest.Expired, rest.Overdue = rest.Unread+s.Unread, rest.Read+s.Read, rest.Expired+s.Expired, rest.Overdue+s.Overdue
		rest.Urgent += s.Urgent
		if rest.OldestUnread.IsZero() || !s.OldestUnread.IsZero() && s.OldestUnread.Before(rest.OldestUnread) {
			rest.OldestUnread = s.OldestUnread
		}
	}
	return append(seats[:maxSeats:maxSeats], rest)
}

// Ledger adds the size of the ledger's newest checkpoint.
func (p *Page) Ledger(entries int64) {
	p.single("ledger_entries", gauge, "Entries in the ledger, key statements included.", float64(entries))
}

// Process adds the state of the daemon itself.
func (p *Page) Process(started time.Time) {
	samples := []runtimemetrics.Sample{{Name: "/sched/goroutines:goroutines"}, {Name: "/memory/classes/heap/objects:bytes"}, {Name: "/gc/heap/live:bytes"}}
	runtimemetrics.Read(samples)
	p.single("start_time_seconds", gauge, "When the daemon started.", float64(started.Unix()))
	p.single("goroutines", gauge, "Goroutines in the daemon.", float64(samples[0].Value.Uint64()))
	p.single("heap_bytes", gauge, "Memory in the daemon's heap objects.", float64(samples[1].Value.Uint64()))
	p.single("live_heap_bytes", gauge, "What of the heap was in use at the last garbage collection.", float64(samples[2].Value.Uint64()))
	if open, err := os.ReadDir("/proc/self/fd"); err == nil {
		p.single("open_descriptors", gauge, "Files and connections that the daemon has open.", float64(len(open)-1)) // less the listing's own
	}
}
