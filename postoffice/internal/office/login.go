package office

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/internal/op"
)

const (
	loginDomain    = "SAIPOST-LOGIN-1"
	tokenKeyDomain = "SAIPOST-TOKEN-KEY-1"
	challengeLife  = time.Minute
	tokenLife      = time.Hour
	// maxSkew is how far ahead of this clock the one that gave a pass may be. Daemons of one office share tokens.
	maxSkew = 5 * time.Minute
)

// logins holds no state for a token or an unanswered challenge, so asking for either costs no memory.
type logins struct {
	// challengeKey dies with the process, as does the list of used challenges.
	challengeKey envelope.Secret
	issued       atomic.Uint64 // challenges, which are numbered from 1

	mu       sync.Mutex
	tokenKey []byte
	used     map[uint64]time.Time
	prunedAt time.Time
	// forgotten is the last challenge that was dropped from used. None up to it is good again, even if the clock steps back.
	forgotten uint64
}

// pass is a challenge or a token: OFFICE~SEAT~EXPIRY~DETAIL~MAC. An empty seat is the operator.
type pass struct {
	office, seat string
	expires      time.Time
	detail       string // a challenge's number or nonce, or the id of the key that a token was given to
}

func mac(key []byte, text string) string {
	h := hmac.New(sha256.New, key)
	h.Write([]byte(text))
	return hex.EncodeToString(h.Sum(nil))
}

func (p pass) sealed(key []byte) string {
	text := strings.Join([]string{p.office, p.seat, strconv.FormatInt(p.expires.Unix(), 10), p.detail}, "~")
	return text + "~" + mac(key, text)
}

// readPass refuses a pass with more than its life left, which a clock that had jumped ahead gave.
func readPass(text string, key []byte, now time.Time, life time.Duration) (pass, bool) {
	parts := strings.SplitN(text, "~", 5)
	if len(parts) != 5 {
		return pass{}, false
	}
	unix, _ := strconv.ParseInt(parts[2], 10, 64) // a bad number fails the comparison below
	p := pass{office: parts[0], seat: parts[1], expires: time.Unix(unix, 0), detail: parts[3]}
	return p, hmac.Equal([]byte(p.sealed(key)), []byte(text)) && now.Before(p.expires) && p.expires.Sub(now) <= life+maxSkew
}

// Challenge returns a text for the seat to sign, or with an empty name for the
// operator. It does not say whether the seat exists.
func (o *Office) Challenge(ctx context.Context, seat string) (string, error) {
	if err := envelope.CheckSeat(seat); seat != "" && err != nil {
		return "", err
	}
	seats, key, err := o.challengeKey(ctx)
	if err != nil {
		return "", err
	}
	detail := strconv.FormatUint(o.logins.issued.Add(1), 10)
	if o.config.Challenges != nil {
		detail = rand.Text()
	}
	return pass{seats.OfficeKey().ID().Hex(), seat, o.now().Add(challengeLife), detail}.sealed(key), nil
}

// challengeKey is shared by just those who share the list of used challenges. It is never the key of tokens.
func (o *Office) challengeKey(ctx context.Context) (roster.Roster, []byte, error) {
	seats, err := o.seats(ctx)
	if err != nil || o.config.Challenges == nil {
		return seats, o.logins.challengeKey[:], err
	}
	tokenKey, err := o.tokenKey(seats)
	return seats, []byte(mac(tokenKey, loginDomain)), err
}

var errUsedChallenge = refusal.LoginRefused.New("the challenge has been used")

func (o *Office) useChallenge(ctx context.Context, challenge pass, now time.Time) error {
	if o.config.Challenges == nil {
		return o.logins.use(challenge, now)
	}
	first, err := o.config.Challenges(ctx, challenge.detail, challenge.expires)
	if err == nil && !first {
		return errUsedChallenge
	}
	return err
}

// Answer is what a client does with a challenge.
func Answer(challenge string, key envelope.SigningKey) []byte {
	return key.Sign(loginDomain, []byte(challenge))
}

var errStaleChallenge = refusal.LoginRequired.New("the challenge has expired, or is not one that this daemon gave")

// Login trades a signed challenge for a token, once.
func (o *Office) Login(ctx context.Context, in op.Login) (out op.Token, err error) {
	seats, challengeKey, err := o.challengeKey(ctx)
	if err != nil {
		return out, err
	}
	now := o.now()
	p, fresh := readPass(in.Challenge, challengeKey, now, challengeLife)
	switch {
	case !fresh:
		return out, errStaleChallenge
	case !slices.Contains(seats.Signers(p.seat), in.Key) || !in.Key.Verifies(loginDomain, []byte(in.Challenge), in.Signature):
		who := cmp.Or(p.seat, "the operator")
		return out, refusal.LoginRefused.New("the challenge is not signed by a key that this office has enrolled for %s", who)
	}
	if err := seats.Seat(p.seat).CheckSigner(in.Key.ID()); err != nil {
		return out, err
	}
	if err := o.useChallenge(ctx, p, now); err != nil {
		return out, err
	}
	tokenKey, err := o.tokenKey(seats)
	if err != nil {
		return out, err
	}
	p.expires, p.detail = now.Add(tokenLife), in.Key.ID().Hex()
	return op.Token{Token: p.sealed(tokenKey), ExpiresAt: p.expires}, nil
}

// use spends a challenge, and refuses one that may have been spent.
func (l *logins) use(challenge pass, now time.Time) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if now.Sub(l.prunedAt).Abs() > challengeLife {
		l.prunedAt = now
		for number, expires := range l.used {
			if expires.Before(now) {
				delete(l.used, number)
				l.forgotten = max(l.forgotten, number)
			}
		}
	}
	number, _ := strconv.ParseUint(challenge.detail, 10, 64) // this process wrote it
	if number <= l.forgotten {
		return errStaleChallenge
	}
	if _, used := l.used[number]; used {
		return errUsedChallenge
	}
	l.used[number] = challenge.expires
	return nil
}

// tokenKey comes from the office key, so tokens outlive a restart.
func (o *Office) tokenKey(seats roster.Roster) ([]byte, error) {
	o.logins.mu.Lock()
	defer o.logins.mu.Unlock()
	if o.logins.tokenKey == nil {
		key, err := o.key(seats)
		if err != nil {
			return nil, err
		}
		o.logins.tokenKey = key.Sign(tokenKeyDomain, nil)
	}
	return o.logins.tokenKey, nil
}

// Authenticate returns whom a token stands for, if the key that it was given to is still good.
func (o *Office) Authenticate(ctx context.Context, token string) (Caller, error) {
	seats, err := o.seats(ctx)
	if err != nil {
		return Caller{}, err
	}
	tokenKey, err := o.tokenKey(seats)
	if err != nil {
		return Caller{}, err
	}
	p, valid := readPass(token, tokenKey, o.now(), tokenLife)
	key, _ := envelope.ParseHash("sha256:" + p.detail)
	if !valid || seats.Seat(p.seat).CheckSigner(key) != nil || !slices.ContainsFunc(seats.Signers(p.seat), func(k envelope.VerifyingKey) bool { return k.ID() == key }) {
		return Caller{}, refusal.LoginRequired.New("the request has no token that is good here and now")
	}
	c := Caller{seat: p.seat, operator: p.seat == "", key: key}
	if err := closedToSeats(c, o.store.Damage()); err != nil {
		return Caller{}, err
	}
	o.see(ctx, c)
	return c, nil
}

// stillGood ends a request that has outlasted the key that it logged in with.
func (o *Office) stillGood(ctx context.Context, c Caller) error {
	seats, err := o.seats(ctx)
	if err == nil && seats.Seat(c.seat).CheckSigner(c.key) != nil {
		return refusal.LoginRequired.New("the key that this request logged in with has ended")
	}
	return err
}
