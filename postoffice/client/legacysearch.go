package client

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/legacy"
	"github.com/saipost/saipost/postoffice/internal/store"
	"github.com/saipost/saipost/promotion/recall"
)

// Account is a legacy entry that a search has found.
type Account struct {
	legacy.Entry
	Doubts
	match float64
}

// Accounts is what a search of a seat's legacy has found.
type Accounts struct {
	Items   []Account
	Damaged []envelope.Hash // the entries that could not be searched
}

// SearchLegacy finds the seat's adopted accounts that have any of some words, as recall matches words. Those that have
// the most come first, and of those the newest. With no words it lists all.
// It decrypts in memory, so the office never learns the words.
func (c *Client) SearchLegacy(ctx context.Context, words string) (found Accounts, err error) {
	if len(words) > recall.MaxText {
		return found, refusal.BadQuery.New("a query is at most %d KiB", recall.MaxText>>10)
	}
	stored, err := c.adopted(ctx, envelope.Hash{})
	if err != nil {
		return found, err
	}
	slices.SortStableFunc(stored, func(a, b store.Legacy) int { return b.ReceivedAt.Compare(a.ReceivedAt) })
	share := recall.ShareOf(words)
	for _, l := range stored {
		var a Account
		a.Entry, a.Doubts, err = c.entry(ctx, l.ID)
		if errors.Is(err, refusal.LegacyEntryCorrupt) {
			found.Damaged = append(found.Damaged, l.ID)
			continue
		}
		if err != nil {
			return Accounts{}, err
		}
		f := a.Packet().Fields()
		said := []string{a.From(), f.Subject, f.Scope, f.Worked.Text, f.Failed.Text, f.Misleading.Text, f.Watch.Text}
		a.match = share(strings.Join(said, "\n"))
		if a.match > 0 || strings.TrimSpace(words) == "" {
			found.Items = append(found.Items, a)
		}
	}
	slices.SortStableFunc(found.Items, func(a, b Account) int { return cmp.Compare(b.match, a.match) })
	return found, nil
}
