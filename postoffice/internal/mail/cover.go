package mail

import (
	"context"
	"slices"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// Cover returns the first live cover of m.
func (r Rules) Cover(ctx context.Context, m store.Message) (cover store.Message, found bool, err error) {
	if m.IsPart() {
		return cover, false, nil
	}
	err = r.store.View(ctx, func(rows store.Reader) error {
		parts := rows.Parts(m)
		i := slices.IndexFunc(parts, store.Message.IsCover)
		found = i >= 0
		if found {
			cover = parts[i]
		}
		return nil
	})
	return cover, found, err
}

// HasFiles reports whether a message has come, and has live parts of attached files.
func (r Rules) HasFiles(ctx context.Context, message store.Covered) (has bool, err error) {
	isFile := func(part store.Message) bool { return part.Topic == postoffice.AttachmentTopic }
	err = r.store.View(ctx, func(rows store.Reader) error {
		m, found := rows.Message(message.ID)
		has = found && slices.ContainsFunc(rows.Parts(m), isFile)
		return nil
	})
	return has, err
}

// checkCovers holds a sender's covers to the limits of its ordinary mail. They have a count of their own,
// so that they use up no quota of mail or of evidence.
func (t *Terms) checkCovers(m store.Message, sends int64, sent store.Share) error {
	sent.Count(m, +1)
	switch {
	case over(sent.Covers, t.SentBytes):
		return refusal.QuotaExceeded.New("%s has its quota of %d MiB of covers of live mail (sent_mib)",
			m.From, t.SentBytes>>20).WithHint(quotaHint)
	case t.Disk.Low(int64(m.Size)) && (sent.Covers > t.Disk.Floor || sends > floodSends):
		return t.Disk.Refuse("more bulk mail from " + m.From)
	}
	return nil
}
