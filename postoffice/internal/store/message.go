package store

import (
	"bytes"
	"iter"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/postoffice"
)

// Message is a delivered envelope's header, and what has happened to it. An unset time means "not yet".
type Message struct {
	ID envelope.Hash
	envelope.Header
	Size       int
	ReceivedAt time.Time
	OpenedAt   time.Time
	KeptUntil  time.Time
	ExpiredAt  time.Time
	AuditedAt  time.Time
	// Life is the TTL under which it expired, in seconds.
	Life int64
	// Imported says that it came from another office, whose clock gave ReceivedAt.
	Imported bool
}

// State is where m is in its life.
func (m Message) State() postoffice.State {
	switch {
	case !m.ExpiredAt.IsZero():
		return postoffice.Expired
	case !m.OpenedAt.IsZero():
		return postoffice.Read
	}
	return postoffice.Unread
}

// Unverified reports whether m was imported as a tombstone, so that no container ever proved its header.
func (m Message) Unverified() bool { return m.Size == 0 }

// Carried is a message with all that a store has of it.
type Carried struct {
	Message
	Container []byte // nil once it has expired
	Key       *SendKey
}

// MaxParts is the most parts that one message has.
const MaxParts = 1024

// OrphanLife is how long a part waits for its message. If that has not come by then, the part is due.
const OrphanLife = time.Hour

// IsPart reports whether m only belongs to the message that it refers to: as evidence, a file or its cover.
func (m Message) IsPart() bool { return m.Ref != "" && postoffice.IsPartTopic(m.Topic) }

// IsJob reports whether m is the text of a job. It is unread until the job has ended.
func (m Message) IsJob() bool { return m.To == roster.JobsInbox && !m.IsPart() }

// Deadlines are the times at which live mail may be due, whatever its receiver's TTL. A store indexes them.
func (m Message) Deadlines() (deadlines []time.Time) {
	switch {
	case m.State() == postoffice.Expired:
		return nil
	case !m.KeptUntil.IsZero():
		return []time.Time{m.KeptUntil}
	}
	if hours, ok := m.TTL.Hours(); ok {
		deadlines = append(deadlines, time.Unix(m.ReceivedAt.Unix()+int64(hours)*3600, 0))
	}
	if m.IsPart() {
		deadlines = append(deadlines, m.ReceivedAt.Add(OrphanLife))
	}
	return deadlines
}

// AsItArrived is m before anything happened to it.
func (m Message) AsItArrived() Message {
	return Message{ID: m.ID, Header: m.Header, Size: m.Size, ReceivedAt: m.ReceivedAt, Imported: m.Imported}
}

// CheckLive refuses a message whose body is gone.
func (m Message) CheckLive() error {
	if m.State() == postoffice.Expired {
		return refusal.AlreadyExpired.New("%s expired at %s", m.ID.Short(), when.Stamp(m.ExpiredAt))
	}
	return nil
}

// Referent returns the id that m refers to, if its reference is one.
func (m Message) Referent() (envelope.Hash, bool) { return envelope.ParseHash(string(m.Ref)) }

// Follows reports whether m joins the thread of the message that it refers to. An outsider cannot attach to one.
// No journal records the answer, so a replay asks again.
func (m Message) Follows(parent Message) bool {
	switch {
	case m.IsPart() || parent.IsPart():
		return false
	case parent.IsJob() && (m.To == parent.From || m.From == roster.OfficeSender): // a job's header names no worker
		return true
	}
	return m.From == parent.To || m.From == parent.From
}

const containerStart = "SENV2\nFROM:"

// StartsAsContainer reports whether data is sealed mail, or a part of some.
func StartsAsContainer(data []byte) bool { return bytes.HasPrefix(data, []byte(containerStart)) }

// ContainersIn yields the containers that lie anywhere in data, by their offsets.
func ContainersIn(data []byte) iter.Seq2[int, envelope.Parsed] {
	return func(yield func(int, envelope.Parsed) bool) {
		for at := 0; ; at++ {
			skipped := bytes.Index(data[at:], []byte(containerStart))
			if skipped < 0 {
				return
			}
			at += skipped
			near := data[at:min(len(data), at+envelope.MaxContainer)]
			_, body, _ := bytes.Cut(near, []byte("\n\n"))
			_, rest, _ := bytes.Cut(body, []byte("\n"))
			parsed, err := envelope.Parse(near[:len(near)-len(rest)])
			if err == nil && !yield(at, parsed) {
				return
			}
		}
	}
}
