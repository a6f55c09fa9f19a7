package mail

import (
	"cmp"
	"context"
	"regexp"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// Transfer is some of an office's mail, on its way to or from another kind of office.
type Transfer struct {
	Messages []Moved       `json:"messages,omitempty"`
	Held     []MovedHeld   `json:"quarantine,omitempty"`
	Legacies []MovedLegacy `json:"legacies,omitempty"`
	// Next is where the next page of an export starts. It is 0 on the last.
	Next int64 `json:"next,omitempty"`
}

// Moved is one message. It has either a container or a time of expiry.
type Moved struct {
	ID envelope.Hash `json:"id"`
	envelope.Header
	ReceivedAt time.Time `json:"received_at"`
	Read       bool      `json:"read,omitempty"`
	ExpiredAt  time.Time `json:"expired_at,omitzero"`
	Life       int64     `json:"effective_ttl_seconds,omitempty"`
	Container  []byte    `json:"container_b64,omitempty"`
}

// MovedHeld is one entry of a quarantine.
type MovedHeld struct {
	Code  refusal.Code `json:"code"`
	Bytes []byte       `json:"bytes_b64"`
}

// MovedLegacy is one legacy entry, sealed to its seat.
type MovedLegacy struct {
	store.Legacy
	Sealed []byte `json:"container_b64"`
}

var codeForm = regexp.MustCompile(`^[A-Z][A-Z0-9_]{0,63}$`)

// Check refuses what no quarantine could hold.
func (h MovedHeld) Check() error {
	if !codeForm.MatchString(string(h.Code)) {
		return refusal.QuarantineMisfit.New("its reason is not a code")
	}
	return envelope.CheckSize(h.Bytes)
}

// Check refuses a header that no envelope could have, or a time that no journal could hold.
func (m Moved) Check() error {
	return cmp.Or(m.Header.Check(), when.Check(m.Created, m.ReceivedAt, m.ExpiredAt))
}

// Verify holds a message to the keys that are enrolled, as far as it has anything to prove. The other office's
// clock may be a day ahead.
func (m Moved) Verify(seats envelope.Directory, now time.Time) (in Imported, err error) {
	in.Message = store.Message{
		ID: m.ID, Header: m.Header, Size: len(m.Container), Life: m.Life,
		ReceivedAt: m.ReceivedAt.UTC().Truncate(time.Second),
		ExpiredAt:  m.ExpiredAt.UTC().Truncate(time.Second),
	}
	switch err := m.Check(); {
	case err != nil:
		return in, err
	case m.ReceivedAt.Unix() <= 0 || m.ReceivedAt.After(now.Add(when.Day)) || m.Life < 0:
		return in, refusal.BadTime.New("it was received at %s, which is not in the past", when.Stamp(m.ReceivedAt)).
			WithHint("Check this machine's clock.")
	case len(seats.Keys(m.To).Sealing) == 0:
		return in, refusal.UnknownRecipientSeat.New("this office has no seat %s that mail can be sealed to", m.To)
	case in.State() == postoffice.Expired:
		in.Size = 0
		return in, nil
	}
	parsed, err := envelope.Parse(m.Container)
	if err == nil {
		in.Envelope, err = parsed.Verify(seats)
	}
	if err == nil {
		err = in.Envelope.CheckRecipient(seats)
	}
	if m.Read {
		in.OpenedAt = now
	}
	in.Header = parsed.Header()
	if err == nil && parsed.ID() != m.ID {
		err = refusal.BundleInvalid.New("its container does not have its id")
	}
	return in, err
}

// Imported is a message with the times of another office. One that has expired has no Envelope.
type Imported struct {
	store.Message
	Envelope envelope.Verified
}

// Load files, in order and as they are, those of the messages that the store lacks, and returns how many
// that are no parts.
// It heals a damaged body, and is held to no terms.
func (r Rules) Load(ctx context.Context, messages []store.Carried) (added int, err error) {
	err = r.store.Update(ctx, store.Scope{Arriving: messages}, func(tx store.Tx) (err error) {
		added = 0
		for _, m := range messages {
			if first, found := tx.Message(m.ID); found {
				err = heal(tx, first, m.Container)
			} else {
				err = tx.Add(m)
				if !m.IsPart() {
					added++
				}
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	return added, nil
}

// Import loads mail of another office. It refuses live mail that comes without its verified envelope.
func (r Rules) Import(ctx context.Context, messages []Imported) (added int, err error) {
	carried := make([]store.Carried, len(messages))
	for i, m := range messages {
		c := &carried[i]
		c.Message = m.Message
		c.Size, c.Imported = 0, true
		if m.State() == postoffice.Expired {
			continue
		}
		if m.Envelope.ID() != m.ID || m.Envelope.Header() != m.Header {
			return 0, refusal.EmptyInput.New("live mail is imported only with its verified envelope")
		}
		c.Container = m.Envelope.Bytes()
		c.Size = len(c.Container)
	}
	return r.Load(ctx, carried)
}

// LoadAudit records an audit of another store, also of mail that has expired since.
func (r Rules) LoadAudit(ctx context.Context, audit postoffice.Audit) error {
	return r.store.Update(ctx, store.Scope{Message: audit.ID}, func(tx store.Tx) error {
		return tx.AddAudit(audit.ID, audit.Reason, audit.At)
	})
}
