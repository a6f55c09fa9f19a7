package office

import (
	"time"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/postoffice/internal/mail"
)

// The range of a receiver's TTL.
const (
	minTTL = 7 * when.Day
	maxTTL = 30 * when.Day
)

// Policy is the operator's settings for the whole office.
type Policy struct {
	TTL time.Duration
	// SweepEvery is how often the office sweeps by itself. Zero is never, and nil is as the office was founded.
	SweepEvery      *time.Duration
	QuarantineBytes int64
	mail.Limits
	// WakesPerHour is how often a seat's agent may be woken. Zero is no limit.
	WakesPerHour int64
	// LedgerBytes is the most that one seat may have in the ledger.
	LedgerBytes int64
	// MinFreeBytes is the floor of free space. Nil goes by the size of the disk.
	MinFreeBytes *int64
	// RecallMaxAge is the age past which a memory that was neither written nor recalled has decayed. Zero is never.
	RecallMaxAge time.Duration
	NoteRecalls  bool

	// Mistake, if set, is why config.toml does not count. The other fields are then the last good settings.
	Mistake error
	// RetentionInDoubt says that the file with the mistake may ask for mail to live longer than those settings do.
	RetentionInDoubt bool
}

// DefaultPolicy holds where the operator has set nothing.
func DefaultPolicy() Policy {
	return Policy{
		TTL:             14 * when.Day,
		QuarantineBytes: 32 << 20,
		Limits: mail.Limits{
			SendsPerHour:   200_000,
			RepliesPerHour: 1000,
			UrgentPerHour:  20,
			InboxUnread:    250_000,
			InboxBytes:     4 << 30,
			SentBytes:      8 << 30,
			EvidenceBytes:  1 << 30,
		},
		WakesPerHour: 100,
		LedgerBytes:  1 << 30,
	}
}

// sweepTTL expires nothing that the operator may have meant to keep.
func (p Policy) sweepTTL() time.Duration {
	if p.RetentionInDoubt {
		return maxTTL
	}
	return p.TTL
}

// CheckTTL refuses a receiver's TTL outside 7 to 30 days.
func CheckTTL(seconds int64) error {
	if seconds < int64(minTTL/time.Second) || seconds > int64(maxTTL/time.Second) {
		days := float64(seconds) / when.Day.Seconds()
		return refusal.ReceiverTTLRange.New("a TTL of %.4g days is not from 7 to 30 days", days)
	}
	return nil
}
