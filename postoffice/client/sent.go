package client

import (
	"context"
	"slices"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/keys"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/internal/op"
)

// reader is a seat with its keys made ready, which is worth doing once for many messages.
type reader struct {
	seat    string
	opening []envelope.OpeningKey
	signers []envelope.SigningKey
}

func readerOf(me keys.Identity) reader {
	return reader{seat: me.Seat(), opening: me.Opening(), signers: me.Signers()}
}

// read checks and decrypts a message that the seat received or sent.
// It takes the office's word for nothing but the seats' keys.
func (s session) read(
	ctx context.Context, seats directory, me reader, prefix envelope.Prefix, fetched op.Fetched,
) (envelope.Opened, error) {
	if envelope.HashOf(fetched.Container) != fetched.ID || !prefix.Matches(fetched.ID) {
		return envelope.Opened{}, refusal.BundleInvalid.New("the office sent other bytes than those of %s", prefix)
	}
	if fetched.To == roster.JobsInbox { // the signed header names the key, so no other will pass
		key := envelope.PublicKeys{Sealing: []envelope.SealingKey{fetched.SealedTo}}
		if !slices.Equal(seats[roster.JobsInbox].Sealing, key.Sealing) { // a job's files may be read side by side
			seats[roster.JobsInbox] = roster.Seat{Name: roster.JobsInbox, PublicKeys: key}
		}
		if fetched.SealedTo.ID() != fetched.ToKey {
			return envelope.Opened{}, refusal.NotRereadable.New("the job %s came without the key that it is sealed to", prefix)
		}
	}
	verified, err := s.verify(ctx, seats, fetched.Container)
	if err != nil {
		return envelope.Opened{}, err
	}
	if h := verified.Header(); h.From == me.seat && h.To != me.seat {
		return verified.Reread(seats, me.signers...)
	}
	return verified.Open(seats, me.opening...)
}
