package client

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/keys"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/legacy"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/office"
	"github.com/saipost/saipost/postoffice/internal/store"
	"github.com/saipost/saipost/postoffice/internal/wire"
)

// Adopt keeps for good the account in a message that the seat has opened. It is stored sealed
// to the seat, and gains no authority. A repeat returns the first entry, or replaces a damaged one.
func (c *Client) Adopt(ctx context.Context, id string) (entry legacy.Entry, added bool, err error) {
	me, err := c.identity("adopt an account")
	if err != nil {
		return entry, false, err
	}
	item, err := c.Trace(ctx, id)
	if err := cmp.Or(err, checkUnrevoked(item)); err != nil {
		return entry, false, err
	}
	if item.State == postoffice.Expired {
		stored, err := c.adopted(ctx, "")
		if i := slices.IndexFunc(stored, func(l store.Legacy) bool { return l.Source == item.ID }); i >= 0 && err == nil {
			entry, err = c.Entry(ctx, stored[i].ID)
			return entry, false, err
		}
	}
	_, opened, err := c.unseal(ctx, id, peeking)
	if err := cmp.Or(err, office.CheckOpened(item)); err != nil {
		return entry, false, err
	}
	proof, err := legacy.Prove(opened)
	if err == nil {
		entry, err = proof.Adopt(me.Seat(), receiptOf(item), time.Now())
	}
	if err != nil {
		return entry, false, err
	}
	first, err := c.Entry(ctx, entry.ID())
	if !errors.Is(err, refusal.LegacyUnknownEntry) && !errors.Is(err, refusal.LegacyEntryCorrupt) {
		return first, false, err
	}
	adoption := wire.Adoption{ID: entry.ID(), Subject: subjectTag(me, entry.Packet().Fields().Subject), Source: item.ID, Replace: errors.Is(err, refusal.LegacyEntryCorrupt)}
	sealed, err := c.Seal(ctx, Letter{To: []string{me.Seat()}, Kind: envelope.MemoryFragment, Topic: legacy.Topic, Payload: entry.Bytes()})
	if err != nil {
		return entry, false, err
	}
	adoption.Sealed = sealed[0].Bytes()
	answer, err := once[wire.Adopted](ctx, c, "POST /v1/legacies", adoption)
	if err == nil && answer.Repeat {
		entry, err = c.Entry(ctx, entry.ID())
	}
	return entry, !answer.Repeat || adoption.Replace, err
}

func receiptOf(item postoffice.Item) legacy.Receipt {
	return legacy.Receipt{ID: item.ID, Header: item.Header, ReceivedAt: item.ReceivedAt}
}

// subjectTag lets the office group a seat's entries without learning what they are about.
func subjectTag(me keys.Identity, subject string) envelope.Hash {
	return me.Tag("SAIPOST-LEGACY-SUBJECT-1", []byte(subject))
}

func (c *Client) adopted(ctx context.Context, tag string) ([]store.Legacy, error) {
	list, err := once[wire.Legacies](ctx, c, route("GET /v1/legacies?subject_tag="+tag), wire.None{})
	return list.Items, err
}

// Entry returns one of the seat's entries, checked against the office's record of its mail.
func (c *Client) Entry(ctx context.Context, id envelope.Hash) (legacy.Entry, error) {
	entry, _, err := c.entry(ctx, id)
	return entry, err
}

// entry also reports whether the key that signed its mail has been revoked.
func (c *Client) entry(ctx context.Context, id envelope.Hash) (entry legacy.Entry, revoked bool, err error) {
	me, err := c.identity("read its legacy")
	if err != nil {
		return entry, false, err
	}
	err = c.use(ctx, func(s session) error {
		fetched, err := ask[wire.Fetched](ctx, s, route("GET /v1/legacies/"+id.String()), wire.None{})
		if err != nil {
			return err
		}
		source := receiptOf(fetched.Item)
		revoked, fetched.ID = fetched.KeyRevoked, envelope.HashOf(fetched.Container)
		opened, err := s.open(ctx, directory{}, me, fetched.ID.Prefix(), fetched)
		switch {
		case errors.As(err, new(broken)) || err != nil && (refusal.From(err).Code.Temporary() || errors.Is(err, refusal.LoginRequired)):
			return err
		case err != nil:
			return refusal.LegacyEntryCorrupt.New("the legacy entry %s does not open: %s", id.Short(), refusal.From(err).Message)
		case opened.Header().From != me.Seat():
			return refusal.LegacyEntryCorrupt.New("%s did not seal the legacy entry %s", me.Seat(), id.Short())
		}
		entry, err = legacy.Load(opened.Payload(), id, me.Seat(), source)
		return err
	})
	return entry, revoked, err
}

// LegacyPage is a page of a successor's view, with what its text does not say.
type LegacyPage struct {
	legacy.Page
	// KeyRevoked is true for the id of an entry whose mail was signed by a key that has since been revoked.
	KeyRevoked map[envelope.Hash]bool
}

// Legacy renders one page of what the seat has adopted about a subject, newest first.
func (c *Client) Legacy(ctx context.Context, q legacy.Query) (page LegacyPage, err error) {
	me, err := c.identity("read its legacy")
	if err != nil {
		return page, err
	}
	stored, err := c.adopted(ctx, subjectTag(me, q.Subject).String())
	if err != nil {
		return page, err
	}
	var matches []legacy.Match
	for _, l := range stored {
		matches = append(matches, legacy.Match{ID: l.ID, ReceivedAt: l.ReceivedAt})
	}
	page.KeyRevoked = map[envelope.Hash]bool{}
	page.Page, err = legacy.View(q, matches, func(id envelope.Hash) (entry legacy.Entry, err error) {
		entry, page.KeyRevoked[id], err = c.entry(ctx, id)
		return entry, err
	})
	return page, err
}

// LegacySubject counts a seat's entries about one subject. That has no name if every one of them is damaged.
type LegacySubject struct {
	Subject string    `json:"subject"`
	Entries int       `json:"entries"`
	Newest  time.Time `json:"newest"` // when the last of them was received
}

// LegacySubjects lists what the seat has adopted accounts about, by name.
func (c *Client) LegacySubjects(ctx context.Context) ([]LegacySubject, error) {
	stored, err := c.adopted(ctx, "")
	subjects, places := []LegacySubject{}, map[envelope.Hash]int{}
	for _, l := range stored {
		if _, seen := places[l.Subject]; !seen {
			places[l.Subject], subjects = len(subjects), append(subjects, LegacySubject{})
		}
		s := &subjects[places[l.Subject]]
		if s.Entries++; l.ReceivedAt.After(s.Newest) {
			s.Newest = l.ReceivedAt
		}
		if s.Subject == "" {
			entry, err := c.Entry(ctx, l.ID)
			if err != nil && !errors.Is(err, refusal.LegacyEntryCorrupt) {
				return nil, err
			}
			s.Subject = entry.Packet().Fields().Subject
		}
	}
	slices.SortFunc(subjects, func(a, b LegacySubject) int { return strings.Compare(a.Subject, b.Subject) })
	return subjects, err
}
