package client

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/keys"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/client/internal/pins"
	"github.com/saipost/saipost/postoffice/internal/op"
	"github.com/saipost/saipost/postoffice/internal/team"
)

const (
	jobKeyDomain = "SAIPOST-JOB-KEY-1"
	shareTopic   = "saipost.job-key"
	// shareEvery is how often a client that adds or takes jobs looks for members that lack a key.
	shareEvery = 10 * time.Second
	// maxJobKeys bounds the keys that a client remembers. It opens a share again for any that it has forgotten.
	maxJobKeys = 1024
)

// jobKeys is what a client remembers of the keys that jobs are sealed to.
type jobKeys struct {
	mu       sync.Mutex
	opened   map[envelope.Hash]envelope.OpeningKey
	sharedAt atomic.Pointer[time.Time]
}

func (k *jobKeys) get(id envelope.Hash) (key envelope.OpeningKey, found bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	key, found = k.opened[id]
	return key, found
}

func (k *jobKeys) add(key envelope.OpeningKey) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.opened == nil || len(k.opened) == maxJobKeys {
		k.opened = map[envelope.Hash]envelope.OpeningKey{}
	}
	k.opened[key.Public().ID()] = key
}

// jobSecret is the private key that an author's jobs for these members are sealed to. It depends on their keys
// as well as on the office's stamp, so no office can have a key that one seat was given used without that seat.
// It also depends on the author's signing key, whose replacement so ends it.
func jobSecret(author keys.Identity, signer envelope.SigningKey, members team.Members) envelope.Secret {
	text := fmt.Appendln(nil, members.Stamp, signer.Sign(jobKeyDomain, members.Stamp[:]))
	for _, seat := range members.Seats {
		text = fmt.Appendln(text, seat.Name, seat.Current().Sealing)
	}
	return envelope.Secret(author.Tag(jobKeyDomain, text))
}

// sealShares gives a job key to seats, each of which must be as this machine has pinned it.
func (c *Client) sealShares(
	from string, signer envelope.SigningKey, secret envelope.Secret, to []roster.Seat,
) (shares [][]byte, err error) {
	id := envelope.NewOpeningKey(secret).Public().ID()
	for _, seat := range to {
		sealing := seat.Current().Sealing
		if len(sealing) == 0 {
			continue
		}
		if err := c.checkPeer(pins.Offered(seat)); err != nil {
			return nil, err
		}
		header := envelope.Header{
			From: from, To: seat.Name, Kind: DefaultKind, Topic: shareTopic,
			Created: time.Now(), Ref: envelope.Ref(id.String()),
		}
		share, err := envelope.Seal(header, secret[:], signer, sealing[len(sealing)-1])
		if err != nil {
			return nil, err
		}
		shares = append(shares, share.Bytes())
	}
	return shares, nil
}

// openShare returns the job key with this id. It opens nothing but a share, or else an office could have
// a seat pass any short message on.
func (s session) openShare(
	ctx context.Context, holder keys.Identity, id envelope.Hash, container []byte,
) (secret envelope.Secret, err error) {
	seats := directory{}
	verified, err := s.verify(ctx, seats, container)
	if err != nil {
		return secret, err
	}
	opened, err := verified.Open(seats, holder.Opening()...)
	if err != nil {
		return secret, err
	}
	copy(secret[:], opened.Payload())
	if opened.Header().Topic != shareTopic || envelope.NewOpeningKey(secret).Public().ID() != id {
		return envelope.Secret{}, refusal.DecryptionFailed.New("%s has not given the job key %s", opened.Header().From, id.Short())
	}
	return secret, nil
}

// Awaited is a list whose unfinished jobs some members cannot take yet, as they joined later and lack a key.
type Awaited struct {
	List  string   `json:"list"`
	Seats []string `json:"seats"`
}

// ShareJobKeys gives the keys of unfinished jobs to members that joined after they were added. A seat gives those
// that it holds. The operator gives those of any seat whose keys are in a file in Home.
// It returns what the caller could not give, or itself lacks. Adding and taking jobs do this by themselves.
func (c *Client) ShareJobKeys(ctx context.Context) (awaited []Awaited, err error) {
	err = c.use(ctx, func(s session) error {
		awaited, err = s.shareJobKeys(ctx)
		return err
	})
	return awaited, err
}

func (s session) shareJobKeys(ctx context.Context) (awaited []Awaited, err error) {
	unshared, err := ask(ctx, s, op.ListUnshared, op.None{})
	if err != nil {
		return nil, err
	}
	for _, u := range unshared.Items {
		shares := s.reshare(ctx, u)
		if len(shares) > 0 {
			if _, err := ask(ctx, s, op.ShareKey, op.Shares{Key: u.Key, Shares: shares}); err != nil {
				return nil, err
			}
			continue
		}
		i := slices.IndexFunc(awaited, func(a Awaited) bool { return a.List == u.List })
		if i < 0 {
			i, awaited = len(awaited), append(awaited, Awaited{List: u.List})
		}
		for _, seat := range u.Lacking {
			if !slices.Contains(awaited[i].Seats, seat.Name) {
				awaited[i].Seats = append(awaited[i].Seats, seat.Name)
			}
		}
	}
	return awaited, nil
}

// reshare seals a key to those that lack it, from the first share that can be opened here.
func (s session) reshare(ctx context.Context, u team.Unshared) [][]byte {
	for _, container := range u.Shares {
		shares, err := s.reshareFrom(ctx, u, container)
		if err == nil {
			return shares
		}
		s.client.log.Debug("could not pass a job key on", "list", u.List, "code", refusal.From(err).Code)
	}
	return nil
}

func (s session) reshareFrom(ctx context.Context, u team.Unshared, container []byte) ([][]byte, error) {
	holder, signer, err := s.holderOf(ctx, container)
	if err != nil {
		return nil, err
	}
	secret, err := s.openShare(ctx, holder, u.Key, container)
	if err != nil {
		return nil, err
	}
	return s.client.sealShares(holder.Seat(), signer, secret, u.Lacking)
}

// holderOf returns the keys with which the client passes a share on. The operator asks nobody for a passphrase.
func (s session) holderOf(ctx context.Context, share []byte) (holder keys.Identity, signer envelope.SigningKey, err error) {
	c := s.client
	if c.seat != "" {
		if holder, err = c.identity("share a key"); err == nil {
			_, signer, err = c.signer()
		}
		return holder, signer, err
	}
	parsed, err := envelope.Parse(share)
	if err != nil {
		return holder, signer, err
	}
	seat, err := s.seat(ctx, parsed.Header().To)
	if err != nil {
		return holder, signer, err
	}
	absent := refusal.PrivateKeyAbsent.New("no file here has the keys that %s signs with", seat.Name)
	if custody, err := c.keys.Custody(seat.Name); err != nil || custody != keys.File || seat.CheckActive() != nil {
		return holder, signer, absent
	}
	if holder, err = c.keys.Seat(seat.Name); err != nil {
		return holder, signer, err
	}
	for _, signer := range holder.Signers() {
		if seat.Signs([]envelope.VerifyingKey{signer.Public()}) {
			return holder, signer, nil
		}
	}
	return holder, signer, absent
}

// shareInPassing lets members that joined later start, without failing the caller's own work.
func (s session) shareInPassing(ctx context.Context) {
	sharedAt := &s.client.jobKeys.sharedAt
	if last := sharedAt.Load(); last != nil && time.Since(*last) < shareEvery {
		return
	}
	if _, err := s.shareJobKeys(ctx); err != nil {
		s.client.log.Debug("could not share job keys", "code", refusal.From(err).Code)
		return
	}
	sharedAt.Store(new(time.Now()))
}
