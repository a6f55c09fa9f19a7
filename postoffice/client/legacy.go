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
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/legacy"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client/internal/transport"
	"github.com/saipost/saipost/postoffice/internal/office"
	"github.com/saipost/saipost/postoffice/internal/op"
	"github.com/saipost/saipost/postoffice/internal/store"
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
		stored, err := c.adopted(ctx, envelope.Hash{})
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
	adoption := op.Adoption{ID: entry.ID(), Subject: subjectTag(me, entry.Packet().Fields().Subject), Source: item.ID, Replace: errors.Is(err, refusal.LegacyEntryCorrupt)}
	sealed, err := c.Seal(ctx, Letter{To: []string{me.Seat()}, Kind: envelope.MemoryFragment, Topic: legacy.Topic, Payload: entry.Bytes()})
	if err != nil {
		return entry, false, err
	}
	adoption.Sealed = sealed[0].Bytes()
	answer, err := call(ctx, c, op.AdoptLegacy, adoption)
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

// importedTag is not keyed, as the operator had the subject in the clear and may lack the seat's keys.
func importedTag(subject string) envelope.Hash {
	return envelope.HashOf([]byte("SAIPOST-LEGACY-IMPORTED-1\x00" + subject))
}

// adopted lists the entries of one subject, or with a zero tag all.
func (c *Client) adopted(ctx context.Context, tag envelope.Hash) ([]store.Legacy, error) {
	list, err := call(ctx, c, op.ListLegacies, op.LegacyFilter{Subject: tag})
	return list.Items, err
}

// Entry returns one of the seat's entries, checked against the office's record of its mail.
func (c *Client) Entry(ctx context.Context, id envelope.Hash) (legacy.Entry, error) {
	entry, _, err := c.entry(ctx, id)
	return entry, err
}

// Doubts are what the text of a legacy entry does not say.
type Doubts struct {
	KeyRevoked bool `json:"key_revoked,omitempty"` // the key that signed its mail has been revoked since
	Unverified bool `json:"unverified,omitempty"`  // it was imported, so who wrote it is the operator's word
}

func (c *Client) entry(ctx context.Context, id envelope.Hash) (entry legacy.Entry, doubts Doubts, err error) {
	me, err := c.identity("read its legacy")
	if err != nil {
		return entry, doubts, err
	}
	err = c.use(ctx, func(s session) error {
		fetched, err := ask(ctx, s, op.GetLegacy, op.Legacy{Entry: id})
		if err == nil {
			entry, doubts, err = s.openEntry(ctx, me, id, fetched)
		}
		return err
	})
	return entry, doubts, err
}

// openEntry takes an entry's sealed bytes, with the item of the mail that it came from.
func (s session) openEntry(ctx context.Context, me keys.Identity, id envelope.Hash, fetched op.Fetched) (entry legacy.Entry, doubts Doubts, err error) {
	source, seats := receiptOf(fetched.Item), directory{}
	office, err := s.OfficeKey(ctx)
	if err != nil {
		return entry, doubts, err
	}
	parsed, _ := envelope.Parse(fetched.Container) // opening it says what is wrong
	if doubts = (Doubts{fetched.KeyRevoked, parsed.Header().FromKey == office.ID()}); doubts.Unverified {
		seats[me.Seat()] = roster.Seat{PublicKeys: envelope.PublicKeys{Verifying: []envelope.VerifyingKey{office}, Sealing: me.Public().Sealing}}
	}
	fetched.ID = envelope.HashOf(fetched.Container)
	opened, err := s.open(ctx, seats, me, fetched.ID.Prefix(), fetched)
	switch {
	case transport.Unanswered(err) || err != nil && (refusal.From(err).Code.Temporary() || errors.Is(err, refusal.LoginRequired) || errors.Is(err, refusal.PeerKeysChanged)):
	case err != nil:
		err = refusal.LegacyEntryCorrupt.New("the legacy entry %s does not open: %s", id.Short(), refusal.From(err).Message)
	case opened.Header().From != me.Seat():
		err = refusal.LegacyEntryCorrupt.New("%s did not seal the legacy entry %s", me.Seat(), id.Short())
	default:
		entry, err = legacy.Load(opened.Payload(), id, me.Seat(), source)
	}
	return entry, doubts, err
}

// LegacyPage is a page of a successor's view, with what its text does not say.
type LegacyPage struct {
	legacy.Page
	Doubts map[envelope.Hash]Doubts // by entry
}

// Legacy renders one page of what the seat has adopted about a subject, newest first.
func (c *Client) Legacy(ctx context.Context, q legacy.Query) (page LegacyPage, err error) {
	me, err := c.identity("read its legacy")
	if err != nil {
		return page, err
	}
	stored, errOwn := c.adopted(ctx, subjectTag(me, q.Subject))
	imported, err := c.adopted(ctx, importedTag(q.Subject))
	if err := cmp.Or(errOwn, err); err != nil {
		return page, err
	}
	var matches []legacy.Match
	for _, l := range append(stored, imported...) {
		matches = append(matches, legacy.Match{ID: l.ID, ReceivedAt: l.ReceivedAt})
	}
	page.Doubts = map[envelope.Hash]Doubts{}
	page.Page, err = legacy.View(q, matches, func(id envelope.Hash) (entry legacy.Entry, err error) {
		entry, page.Doubts[id], err = c.entry(ctx, id)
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
	stored, err := c.adopted(ctx, envelope.Hash{})
	subjects, places := []LegacySubject{}, map[envelope.Hash]int{}
	for _, l := range stored {
		if _, seen := places[l.Subject]; !seen {
			places[l.Subject], subjects = len(subjects), append(subjects, LegacySubject{})
		}
		s := &subjects[places[l.Subject]]
		s.Entries++
		if l.ReceivedAt.After(s.Newest) {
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
	for i := len(subjects) - 1; i > 0; i-- { // imported entries have another tag
		if s, same := &subjects[i-1], subjects[i]; s.Subject == same.Subject && s.Subject != "" {
			s.Entries, s.Newest = s.Entries+same.Entries, slices.MaxFunc([]time.Time{s.Newest, same.Newest}, time.Time.Compare)
			subjects = slices.Delete(subjects, i, i+1)
		}
	}
	return subjects, err
}
