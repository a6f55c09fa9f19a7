package client

import (
	"context"
	"slices"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client/internal/outbox"
)

// everyRecipient is what the covers of a letter name: nobody, unless there are several.
func (out *sending) everyRecipient() (names []string) {
	for _, d := range out.done {
		names = append(names, d.To)
	}
	for _, seat := range out.seats {
		names = append(names, seat.Name)
	}
	if len(names) < 2 {
		return nil
	}
	slices.Sort(names)
	return names[:min(len(names), maxRecipients)] // a list may have had more, from one try to the next
}

// firstCopy is the one whose thread the rest join: one that has gone, or else the next to go.
func (out *sending) firstCopy() envelope.Hash {
	for _, d := range out.done {
		if d.Err() == nil {
			return d.ID
		}
	}
	return out.sealed[0].ID()
}

// parcelOf returns the ith copy that is still to go, with all that goes before it.
func (out *sending) parcelOf(i int) (outbox.Parcel, error) {
	p, err := out.client.parcel(out.sealed[i], out.seats[i], out.letter.Evidence, out.key)
	if err != nil || len(out.named)+len(out.letter.files) == 0 {
		return p, err
	}
	packing := out.client.pack(out.sealed[i], out.seats[i], out.letter.files)
	packing.first, packing.cover.To = out.firstCopy(), out.named
	if len(out.letter.files) > 0 {
		p.Files = packing.each
		return p, nil
	}
	p.Cover, err = packing.sealCover()
	return p, err
}

// batched is an envelope that can share a request: a message, or the cover of the one that follows it.
type batched struct {
	container []byte
	message   envelope.Hash // zero for a cover
}

func (out *sending) sealBatch() (batch []batched, err error) {
	for i := range out.sealed {
		p, err := out.parcelOf(i)
		if err != nil {
			return nil, err
		}
		if p.Cover != nil {
			batch = append(batch, batched{container: p.Cover})
		}
		batch = append(batch, batched{container: p.Container, message: p.ID})
	}
	return batch, nil
}

// deliverTogether lets the envelopes share requests, as none needs an answer about what goes before it.
// One that is worth repeating stays to go again, and any after it that arrived are done.
func (out *sending) deliverTogether(ctx context.Context, s session) (err error) {
	if out.batch == nil {
		if out.batch, err = out.sealBatch(); err != nil {
			return err
		}
	}
	for len(out.batch) > 0 {
		var containers [][]byte
		for _, b := range out.batch {
			containers = append(containers, b.container)
		}
		answers, err := s.deliverBatch(ctx, containers)
		for i, d := range slices.Backward(answers) {
			if worthRepeating(d) {
				err = d.Err()
				continue
			}
			out.settle(out.batch[i].message, d)
			out.batch = slices.Delete(out.batch, i, i+1)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// settle takes a message off those that are still to go. What became of a cover is no part of the result.
func (out *sending) settle(id envelope.Hash, d postoffice.Delivery) {
	i := slices.IndexFunc(out.sealed, func(env envelope.Parsed) bool { return env.ID() == id })
	if i >= 0 {
		out.done = append(out.done, asFirst(d, id))
		out.sealed = slices.Delete(out.sealed, i, i+1)
		out.seats = slices.Delete(out.seats, i, i+1)
	}
}
