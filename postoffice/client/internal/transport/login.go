package transport

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/client/internal/pins"
	"github.com/saipost/saipost/postoffice/internal/office"
	"github.com/saipost/saipost/postoffice/internal/op"
)

// login is what an office gave for a key, and so which of a seat's keys it takes.
type login struct {
	token  string
	key    envelope.SigningKey
	office envelope.Hash
}

// LastKey returns the key that last logged in, if any has.
func (l *Link) LastKey() (key envelope.SigningKey, ok bool) {
	last := l.login.Load()
	if last == nil {
		return key, false
	}
	return last.key, true
}

// logIn tries older keys too, as a rotation may have stopped before the office heard of the newest.
func (s Session) logIn(ctx context.Context) (*login, error) {
	seat, signers, err := s.link.config.Signers()
	if err != nil {
		return nil, err
	}
	given, err := Ask(ctx, s, op.GetChallenge, op.ChallengeRequest{Seat: seat})
	if err != nil {
		return nil, err
	}
	// A challenge names its office, so another's that is passed on gets no signature.
	named, _, _ := strings.Cut(given.Challenge, "~")
	id, _ := envelope.ParseHash("sha256:" + named)
	if err := s.checkOffice(id); err != nil {
		return nil, err
	}
	var ended, unknown error
	for _, key := range signers {
		signed := op.Login{Challenge: given.Challenge, Key: key.Public()}
		signed.Signature = office.Answer(given.Challenge, key)
		answer, err := Ask(ctx, s, op.GetToken, signed)
		switch {
		case errors.Is(err, refusal.LoginRefused):
			unknown = err
		case errors.Is(err, refusal.KeyRevoked), errors.Is(err, refusal.KeyReplaced):
			ended = cmp.Or(ended, err)
		case err != nil:
			return nil, err
		default:
			granted := &login{answer.Token, key, id}
			s.link.login.Store(granted)
			return granted, nil
		}
	}
	return nil, cmp.Or(ended, unknown)
}

// OfficeID returns the id of the office that last gave a token. It costs no request but those of a first login.
func (s Session) OfficeID(ctx context.Context) (id envelope.Hash, err error) {
	last := s.link.login.Load()
	for try := 0; last == nil; try++ {
		last, err = s.logIn(ctx)
		if err != nil && (try > 0 || !errors.Is(err, refusal.LoginRequired)) { // as in Send
			return id, err
		}
	}
	return last.office, s.checkOffice(last.office)
}

// OfficeKey asks the office for its key, and needs no login.
func (s Session) OfficeKey(ctx context.Context) (envelope.VerifyingKey, error) {
	named, err := Ask(ctx, s, op.NameOffice, op.None{})
	if err == nil {
		err = s.checkOffice(named.Key.ID())
	}
	return named.Key, err
}

// checkOffice holds a URL to the office that it, or another of the list, first was.
func (s Session) checkOffice(id envelope.Hash) error {
	if !s.link.Remote() {
		return nil
	}
	return s.link.Pins().CheckOffice(s.link.daemons.urls, s.base, id)
}

// Pins returns what this machine has pinned of remote offices.
func (l *Link) Pins() pins.Pins { return pins.In(l.config.Home.Dir()) }
