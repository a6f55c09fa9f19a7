package client

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/progress"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/legacy"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/mail"
	"github.com/saipost/saipost/postoffice/internal/op"
	"github.com/saipost/saipost/postoffice/internal/saimail"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// One request of an import ends at either of these.
const (
	importRows  = 512
	importBytes = 8 << 20
)

// ImportSaimail takes in a SAIMAIL mail/ folder, and returns what was new. Every file is checked, and every container
// verified against the keys that are enrolled, before anything is added. A repeat adds nothing, or finishes one that was
// interrupted. Only the operator may.
func (c *Client) ImportSaimail(ctx context.Context, dir string) (added postoffice.Transferred, err error) {
	if _, err := call(ctx, c, op.ImportMail, mail.Transfer{}); err != nil { // refuses whom the rest would
		return added, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return added, refusal.FileUnreadable.New("%v", err)
	}
	defer func() { _ = root.Close() }() // it was only read
	folder, errFolder := saimail.Read(root.FS())
	enrolled, err := c.Seats(ctx)
	if err := cmp.Or(errFolder, err); err != nil {
		return added, err
	}
	seats, done := directory{}, int64(0)
	for _, seat := range enrolled {
		seats[seat.Name] = seat
	}
	step := func() {
		done++
		progress.Report(ctx, progress.Step{Doing: "Importing", Done: done, Total: 2 * int64(len(folder.Messages))})
	}
	if err := verifyFolder(ctx, folder, seats, step); err != nil {
		return added, err
	}
	for _, l := range folder.Legacies {
		if len(seats[l.Source.To].Current().Sealing) == 0 {
			return added, refusal.KeyRevoked.New("%s has legacy entries, and no good key to seal them to; nothing was imported", l.Source.To)
		}
	}
	in := importer{client: c}
	for _, m := range folder.Messages {
		m, err := folder.Whole(m)
		in.batch.Messages = append(in.batch.Messages, m)
		in.grown(ctx, len(m.Container), err)
		step()
	}
	for _, l := range folder.Legacies {
		sealed, err := c.sealImported(l, seats[l.Source.To].Current().Sealing)
		in.batch.Legacies = append(in.batch.Legacies, sealed)
		in.grown(ctx, len(sealed.Sealed), err)
	}
	for _, name := range folder.Held {
		held, err := folder.Object(name)
		in.batch.Held = append(in.batch.Held, held)
		in.grown(ctx, len(held.Bytes), err)
	}
	in.grown(ctx, importBytes, nil)
	return in.added, in.err
}

// verifyFolder names, beside the first fault, every seat whose keys are lacking.
func verifyFolder(ctx context.Context, folder *saimail.Folder, seats directory, step func()) (first error) {
	lacking := map[string]bool{}
	for _, m := range folder.Messages {
		m, err := folder.Whole(m)
		if err = cmp.Or(err, ctx.Err()); err == nil {
			_, err = m.Verify(seats, time.Now())
		}
		step()
		switch {
		case err == nil:
			continue
		case errors.Is(err, refusal.UnknownSenderKey), errors.Is(err, refusal.SenderKeyNotAccepted):
			lacking[m.From] = true
		case errors.Is(err, refusal.UnknownRecipientSeat), errors.Is(err, refusal.RecipientKeyNotAccepted):
			lacking[m.To] = true
			if m.Container != nil && len(seats[m.From].Verifying) == 0 {
				lacking[m.From] = true
			}
		default:
			return saimail.At(m.ID.Short(), err)
		}
		first = cmp.Or(first, saimail.At(m.ID.Short(), err))
	}
	if first == nil {
		return nil
	}
	names := slices.Sorted(maps.Keys(lacking))
	return refusal.From(first).WithHint("Nothing was imported. First give `saipost seat import` the keys of: %s. `saipost seat card --key` prints an older key's card.", strings.Join(names[:min(len(names), 50)], ", "))
}

// sealImported signs with the office's key, as the seat's may be elsewhere. That marks the entry as unverified.
func (c *Client) sealImported(l saimail.Legacy, sealing []envelope.SealingKey) (mail.MovedLegacy, error) {
	_, key, err := c.signer()
	if err != nil {
		return mail.MovedLegacy{}, err
	}
	header := envelope.Header{From: l.Source.To, To: l.Source.To, Kind: envelope.MemoryFragment, Topic: legacy.Topic, Created: time.Now()}
	sealed, err := envelope.Seal(header, l.Bytes(), key, sealing[len(sealing)-1])
	return mail.MovedLegacy{Legacy: store.Legacy{Seat: l.Source.To, ID: l.ID(), Subject: importedTag(l.Packet().Fields().Subject), Source: l.Source.ID}, Sealed: sealed.Bytes()}, err
}

// importer sends batches, and nothing after its first failure.
type importer struct {
	client     *Client
	batch      mail.Transfer
	rows, size int
	added      postoffice.Transferred
	err        error
}

func (in *importer) grown(ctx context.Context, size int, err error) {
	in.rows, in.size, in.err = in.rows+1, in.size+size, cmp.Or(in.err, err)
	if in.rows < importRows && in.size < importBytes {
		return
	}
	if in.err == nil {
		var more postoffice.Transferred
		more, in.err = call(ctx, in.client, op.ImportMail, in.batch)
		in.added = postoffice.Transferred{Messages: in.added.Messages + more.Messages, Quarantined: in.added.Quarantined + more.Quarantined, Legacies: in.added.Legacies + more.Legacies}
	}
	in.batch, in.rows, in.size = mail.Transfer{}, 0, 0
}

// ExportSaimail writes the office's mail as a SAIMAIL mail/ folder, which appears only when it is whole. That layout
// holds legacy entries in the clear, so with them it needs their seats' private keys in Home. Only the operator may.
func (c *Client) ExportSaimail(ctx context.Context, dir string, withLegacy bool) (wrote postoffice.Transferred, err error) {
	w, err := saimail.NewWriter(dir)
	if err != nil {
		return wrote, err
	}
	for page := (mail.Transfer{Next: -1}); page.Next != 0 && err == nil; {
		page, err = call(ctx, c, op.ExportMail, op.Export{After: max(0, page.Next)})
		for _, m := range page.Messages {
			w.Message(m)
			if !postoffice.IsPartTopic(m.Topic) {
				wrote.Messages++
			}
		}
		for _, held := range page.Held {
			w.Held(held)
		}
		wrote.Quarantined += len(page.Held)
		for i := 0; withLegacy && i < len(page.Legacies) && err == nil; i++ {
			wrote.Legacies, err = wrote.Legacies+1, c.exportLegacy(ctx, w, page.Legacies[i])
		}
	}
	return wrote, w.Publish(err)
}

func (c *Client) exportLegacy(ctx context.Context, w *saimail.Writer, l mail.MovedLegacy) error {
	owner, err := c.keys.Seat(l.Seat)
	if err != nil {
		return refusal.From(err).WithHint("Its legacy entries are sealed to it. Leave all legacy entries out with --without-legacy.")
	}
	source, err := c.Trace(ctx, l.Source.Hex())
	if err != nil {
		return err
	}
	return c.use(ctx, func(s session) error {
		entry, _, err := s.openEntry(ctx, owner, l.ID, op.Fetched{Item: source, Container: l.Sealed})
		if err == nil {
			w.Legacy(owner.Seat(), entry)
		}
		return err
	})
}
