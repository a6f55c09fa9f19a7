package mail

import (
	"slices"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// Holds is the holds of a seat that count at one moment. A hold keeps other readers from being handed a message.
// It hides nothing from a reader that names the message, and ends by itself, so it can lose no mail.
type Holds []store.MailHold

// HoldsAt drops the holds that have run out, and those that a clock which was set back would keep for long.
func HoldsAt(all []store.MailHold, now time.Time, span time.Duration) Holds {
	return slices.DeleteFunc(all, func(h store.MailHold) bool {
		return !h.Until.After(now) || h.Until.After(now.Add(2*span))
	})
}

// Keep reports whether a message is held, itself or as an answer that is awaited.
func (all Holds) Keep(id envelope.Hash, header envelope.Header) bool {
	asked, _ := envelope.ParseHash(string(header.Ref))
	return slices.ContainsFunc(all, func(h store.MailHold) bool {
		if h.AnswerFrom == "" {
			return h.ID == id
		}
		return h.ID == asked && h.AnswerFrom == header.From
	})
}

// Without drops a reader's holds.
func (all Holds) Without(reader string) Holds {
	return slices.DeleteFunc(all, func(h store.MailHold) bool { return h.Reader == reader })
}

// WithoutRead drops the holds on mail that has been read, so that no reader needs to. unread is all that
// was unread between two ordinals, after the first and up to the second.
func (all Holds) WithoutRead(unread []store.Row, after, upTo int64) Holds {
	return slices.DeleteFunc(all, func(h store.MailHold) bool {
		stillUnread := slices.ContainsFunc(unread, func(row store.Row) bool { return row.ID == h.ID })
		return h.Ordinal > after && h.Ordinal <= upTo && !stillUnread
	})
}

// Replace gives a reader these holds in place of those that it had. Several readers can await one answer.
func (all Holds) Replace(reader string, wanted []store.MailHold) Holds {
	ordinals := map[envelope.Hash]int64{}
	for _, h := range all {
		ordinals[h.ID] = max(ordinals[h.ID], h.Ordinal)
	}
	all = all.Without(reader)
	for _, h := range wanted {
		if h.AnswerFrom == "" {
			h.Ordinal = ordinals[h.ID]
		}
		all = append(all, h)
	}
	return all
}
