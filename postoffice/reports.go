package postoffice

import (
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
)

// Problem is one thing that a sweep or a check found wrong, and went on past.
type Problem struct {
	ID envelope.Hash `json:"id,omitzero"` // the message or entry that it affects, if it is one
	Error
}

// Sweep asks for a sweep. The zero value is a real one.
type Sweep struct {
	DryRun bool      `json:"dry_run,omitempty"` // only say what would expire
	At     time.Time `json:"at,omitzero"`       // for a dry run; zero means now
	// ClockIsRight is the operator's word for a time that would be refused as CLOCK_LEAPT.
	ClockIsRight bool `json:"clock_is_right,omitempty"`
}

// SweepReport says what a sweep expired, or in a preview would.
type SweepReport struct {
	DryRun        bool      `json:"dry_run"`
	At            time.Time `json:"at"`
	Expired       int64     `json:"expired"`
	ExpiredUnread int64     `json:"expired_unread"` // those of Expired that nobody opened
	Retained      int64     `json:"retained"`
	Items         []Item    `json:"items"` // the first DefaultLimit of Expired
	Problems      []Problem `json:"problems"`
}

// CheckReport is the result of an audit of the whole office.
type CheckReport struct {
	OK       bool      `json:"ok"`
	Commits  int64     `json:"commits"`
	Messages int64     `json:"messages"`       // tombstones included
	Verified int64     `json:"verified"`       // bodies read, hashed and verified again
	Ledger   int64     `json:"ledger_entries"` // replayed through the gate
	Rebuilt  bool      `json:"rebuilt"`        // derived/ was rebuilt, on request or because it was wrong
	Unerased int       `json:"unerased"`       // bags in which the next sweep has bytes to erase
	Problems []Problem `json:"problems"`
	// Known is the damage that repairs have set aside. It does not count against OK.
	Known []KnownDamage `json:"known"`
}

// KnownDamage is damage that a repair has set aside, in the office's folder damaged/.
type KnownDamage struct {
	Problem
	SetAsideAt time.Time `json:"set_aside_at"`
	File       string    `json:"file,omitempty"` // in that folder; it holds the damaged bytes
	Repaired   bool      `json:"repaired"`       // if not, the damage is still there, as it was
}

// Status is the state of an office. A seat sees only its own line, and no quarantine.
type Status struct {
	Office     envelope.Hash `json:"office"`
	At         time.Time     `json:"at"`
	DaemonPID  int           `json:"daemon_pid,omitempty"`
	Database   string        `json:"database,omitempty"`  // its name alone, if the office is in PostgreSQL
	LastSweep  time.Time     `json:"last_sweep,omitzero"` // of the whole office
	Seats      []SeatStatus  `json:"seats"`
	Quarantine *Held         `json:"quarantine,omitempty"`
	Sweeping   Sweeping      `json:"sweeping"`
	Disk       *Disk         `json:"disk,omitempty"` // nil if no floor is kept
	// ConfigError is the mistake in config.toml, for as long as the last good settings stand in for it.
	ConfigError *Error `json:"config_error,omitempty"`
}

// Disk is the free space at the office's folder, and the floor below which ledger writes and evidence are refused.
type Disk struct {
	FreeBytes  int64 `json:"free_bytes"`
	FloorBytes int64 `json:"floor_bytes"`
}

// Sweeping says whether an office sweeps by itself.
type Sweeping struct {
	EverySeconds int64  `json:"every_seconds"`     // zero if it sweeps only when asked
	Stopped      *Error `json:"stopped,omitempty"` // what keeps sweeps from running now
}

// SeatStatus is the state of one inbox.
type SeatStatus struct {
	Seat         string      `json:"seat"`
	Role         roster.Role `json:"role"`
	Unread       int64       `json:"unread"`
	Urgent       int64       `json:"urgent"` // of the unread, counted up to 1,000
	Read         int64       `json:"read"`
	Expired      int64       `json:"expired"`
	Overdue      int64       `json:"overdue"` // due, and waiting for a sweep
	Audits       int64       `json:"audits"`  // of its mail, ever
	OldestUnread time.Time   `json:"oldest_unread,omitzero"`
	LastScan     time.Time   `json:"last_scan,omitzero"`
	TTLSeconds   int64       `json:"ttl_seconds"`
	Retired      bool        `json:"retired,omitempty"`
	Wakes        Wakes       `json:"wakes"`
	Sighting
}

// Held is how much the quarantine holds.
type Held struct {
	Entries int   `json:"entries"`
	Bytes   int64 `json:"bytes"`
	Dropped int64 `json:"dropped"` // entries that the size cap has ever pushed out
}

// QuarantineEntry describes bytes that were not delivered. Nothing in them is proven.
type QuarantineEntry struct {
	ID   envelope.Hash `json:"id"` // the hash of the bytes
	At   time.Time     `json:"at"`
	Size int           `json:"size"`
	Error
}

// Quarantine lists the entries, oldest first.
type Quarantine struct {
	Held
	Items []QuarantineEntry `json:"items"`
}

// Transferred counts what an import added, or an export wrote.
type Transferred struct {
	Messages    int `json:"messages"` // tombstones included
	Quarantined int `json:"quarantined"`
	Legacies    int `json:"legacies"`
}

// DamageReport is the damage that an office knows of without a check. It is empty if there is none.
type DamageReport struct {
	Problems []Problem `json:"problems"`
}
