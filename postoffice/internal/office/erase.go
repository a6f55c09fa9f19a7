package office

import (
	"bytes"
	"context"
	"errors"
	"strings"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/repair"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/store"
	"github.com/saipost/saipost/promotion/ledger"
)

// ResumeErasures finishes the erasures that were cut short. It is for when the office has just been opened.
func (o *Office) ResumeErasures(ctx context.Context) error {
	intents, err := o.config.Ledger.Intents()
	if err != nil {
		return err
	}
	if err := o.eraseElsewhere(ctx, intents); err != nil {
		return err
	}
	o.fulfil(intents)
	return nil
}

// RedoErasures is ResumeErasures for every erasure. It is for a restored office, as its backup may have come between
// an erasure and the expiry of its mail. What fails is tried again at each opening.
func (o *Office) RedoErasures(ctx context.Context) error {
	if err := o.config.Ledger.IntendAgain(); err != nil {
		return err
	}
	return o.ResumeErasures(ctx)
}

func (o *Office) fulfil(intents []ledger.Intent) {
	for _, intent := range intents {
		o.config.Ledger.Fulfil(intent)
	}
}

// eraseElsewhere removes what the office holds, outside the ledger, of whatever these erasures have taken from it.
func (o *Office) eraseElsewhere(ctx context.Context, intents []ledger.Intent) error {
	if len(intents) == 0 {
		return nil
	}
	var failures []error
	expired := false
	for _, intent := range intents {
		ids, err := o.erasedMail(ctx, intent)
		failures = append(failures, err)
		for _, id := range ids {
			expired = true
			if err := o.mail.ForceExpire(ctx, id, o.now()); !errors.Is(err, refusal.UnknownEnvelope) {
				failures = append(failures, err)
			}
		}
	}
	if expired {
		failures = append(failures, o.store.Erase(ctx)...)
	}
	return errors.Join(append(failures, o.discardExpired(ctx), o.discardErased(ctx))...)
}

// erasedMail returns the mail that an erased claim was promoted from, and the parts that carried erased evidence.
func (o *Office) erasedMail(ctx context.Context, intent ledger.Intent) ([]envelope.Hash, error) {
	mail, err := o.config.Ledger.ErasedMail(intent.Space, intent.Target)
	if err != nil {
		return nil, err
	}
	ids := mail.Claims
	for _, id := range mail.Evidence {
		// All of them, as which has that evidence is sealed.
		parts, err := o.partsOf(ctx, id, postoffice.EvidenceTopic, postoffice.AttachmentTopic)
		if err != nil && !errors.Is(err, refusal.UnknownEnvelope) {
			return nil, err
		}
		ids = append(ids, parts...)
	}
	return ids, nil
}

func (o *Office) hasExpired(ctx context.Context, id envelope.Hash) (bool, error) {
	found, err := o.store.Find(ctx, id.Prefix())
	return len(found) == 1 && found[0].State() == postoffice.Expired, err
}

// discardExpired removes what the quarantine and the repairs have kept of expired mail and of erased entries.
func (o *Office) discardExpired(ctx context.Context) error {
	errHeld := o.discardHeld(ctx, func(id envelope.Hash) (bool, error) { return o.hasExpired(ctx, id) })
	o.repairing.Lock() // a repair may be setting aside what it read before
	defer o.repairing.Unlock()
	errRemains := o.config.Damaged.Discard(func(r repair.Record) (bool, error) {
		id, _ := envelope.ParseHash(r.ID)
		if r.Code == refusal.ContentDamaged {
			return o.config.Ledger.Erased(id)
		}
		return o.hasExpired(ctx, id)
	})
	errBags := o.config.Damaged.Blank(holdsMail, func(data []byte) (changed bool, _ error) {
		for offset, container := range store.ContainersIn(bytes.Clone(data)) {
			expired, err := o.hasExpired(ctx, container.ID())
			if err != nil {
				return false, err
			}
			if expired {
				clear(data[offset:][:len(container.Bytes())])
				changed = true
			}
		}
		return changed, nil
	})
	return errors.Join(errHeld, errRemains, errBags)
}

// discardErased removes erased text from what repairs have set aside, and from the quarantine, which has it if it was
// delivered without being sealed.
func (o *Office) discardErased(ctx context.Context) error {
	blank := func(data []byte) (bool, error) {
		key, err := o.config.Key()
		if err != nil || store.StartsAsContainer(data) {
			return false, err
		}
		return o.config.Ledger.Blank(key, data)
	}
	errHeld := o.discardHeld(ctx, func(id envelope.Hash) (bool, error) {
		_, raw, err := o.store.Entry(ctx, id)
		var damaged *repair.Finding
		switch {
		case errors.As(err, &damaged):
			return blank(damaged.Remains)
		case errors.Is(err, refusal.UnknownEnvelope):
			return false, nil
		case err != nil:
			return false, err
		}
		return blank(raw)
	})
	o.repairing.Lock()
	defer o.repairing.Unlock()
	return errors.Join(errHeld, o.config.Damaged.Blank(holdsContent, blank))
}

func (o *Office) discardHeld(ctx context.Context, gone func(envelope.Hash) (bool, error)) error {
	ids, _, err := o.store.Held(ctx)
	if err != nil {
		return err
	}
	var chosen []envelope.Hash
	for _, id := range ids {
		isGone, err := gone(id)
		if err != nil {
			return err
		}
		if isGone {
			chosen = append(chosen, id)
		}
	}
	return o.store.Discard(ctx, chosen...)
}

// holdsMail reports whether a file that a repair set aside is a copy of one of the mail's bags.
func holdsMail(name string) bool {
	return strings.Contains(name, "-mail-") && strings.HasSuffix(name, ".bag")
}

// holdsContent reports whether such a file may hold a text that is not sealed. A copy of a journal has none.
func holdsContent(name string) bool { return !strings.HasSuffix(name, ".jsonl") && !holdsMail(name) }
