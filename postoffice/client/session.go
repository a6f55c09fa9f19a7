package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/keys"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/exactjson"
	"github.com/saipost/saipost/postoffice/internal/office"
	"github.com/saipost/saipost/postoffice/internal/wire"
)

const (
	maxAnswer = 256 << 20
	// answerTimeout keeps a frozen daemon from holding a command for ever. It is longer than any wait.
	answerTimeout = wire.MaxWait + 10*time.Second
)

// session is one way into the office.
type session struct {
	client    *Client
	base      string
	transport http.RoundTripper
}

// route is a method and a path, such as "GET /v1/seats".
type route string

// These take as long as the office, or what they bring, is large.
const (
	sweepRoute  route = "POST /v1/sweeps"
	checkRoute  route = "POST /v1/checks"
	auditRoute  route = "POST /v1/ledger/audits"
	commitRoute route = "POST /v1/ledger/entries"
	recallRoute route = "POST /v1/ledger/recalls"
	copiesRoute route = "POST /v1/ledger/copies"
)

func (s session) inProcess() bool {
	_, ok := s.transport.(inProcess)
	return ok
}

func (s session) exchange(ctx context.Context, r route, token string, body []byte) (status int, answer []byte, err error) {
	if !slices.Contains([]route{sweepRoute, checkRoute, auditRoute, commitRoute, copiesRoute, recallRoute}, r) {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, answerTimeout, refusal.OfficeUnreachable.New("the daemon gave no answer in %v", answerTimeout))
		defer cancel()
	}
	if len(r) > wire.MaxTarget {
		return 0, nil, refusal.RequestTooBig.New("the request's path and query are over %d bytes", wire.MaxTarget)
	}
	method, path, _ := strings.Cut(string(r), " ")
	request, err := http.NewRequestWithContext(ctx, method, s.base+path, bytes.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := s.transport.RoundTrip(request)
	if err == nil {
		defer response.Body.Close()
		s.client.hear(response.Header.Get(wire.DamageHeader))
		if answer, err = io.ReadAll(io.LimitReader(response.Body, maxAnswer)); err == nil {
			return response.StatusCode, answer, nil
		}
	}
	if ctx.Err() != nil {
		return 0, nil, context.Cause(ctx)
	}
	return 0, nil, broken{err}
}

// read decodes an answer, or the refusal in it.
func read[Out any](status int, answer []byte) (out Out, err error) {
	if status == http.StatusOK {
		if out, err = exactjson.Unmarshal[Out](bytes.TrimSuffix(answer, []byte("\n"))); err == nil {
			return out, nil
		}
	}
	var refused wire.Refusal
	if json.Unmarshal(answer, &refused) == nil && refused.Error != nil && refused.Error.Code != "" {
		return out, refused.Error
	}
	return out, refusal.OfficeUnreachable.New("what answered, with HTTP status %d, is not a Saipost office", status)
}

func askWith[Out, In any](ctx context.Context, s session, r route, token string, in In) (out Out, err error) {
	body, err := json.Marshal(in)
	if err != nil {
		return out, refusal.BadRequest.New("%v", err)
	}
	if strings.HasPrefix(string(r), http.MethodGet) {
		body = nil
	}
	status, answer, err := s.exchange(ctx, r, token, body)
	if err != nil {
		return out, err
	}
	return read[Out](status, answer)
}

// ask makes one request as the client's seat, and logs in when it has to.
func ask[Out, In any](ctx context.Context, s session, r route, in In) (Out, error) {
	return loggedIn(ctx, s, func(token string) (Out, error) { return askWith[Out](ctx, s, r, token, in) })
}

func loggedIn[Out any](ctx context.Context, s session, request func(token string) (Out, error)) (out Out, err error) {
	if token := s.client.lastLogin().token; token != "" {
		if out, err = request(token); !errors.Is(err, refusal.LoginRequired) {
			return out, err
		}
	}
	// Twice: the daemon that gave a challenge may just have been replaced, and a key may end during a wait.
	for range 2 {
		var token string
		if token, err = s.logIn(ctx); err == nil {
			out, err = request(token)
		}
		if !errors.Is(err, refusal.LoginRequired) {
			break
		}
	}
	return out, err
}

// once is a call that needs a single request.
func once[Out, In any](ctx context.Context, c *Client, r route, in In) (out Out, err error) {
	err = c.use(ctx, func(s session) error {
		out, err = ask[Out](ctx, s, r, in)
		return err
	})
	return out, err
}

// login is what the office gave for a key, and so which of a seat's keys it takes.
type login struct {
	token string
	key   envelope.SigningKey
}

// identity returns the private keys of the seat that the client speaks for.
func (c *Client) identity(doing string) (keys.Identity, error) {
	if c.seat == "" {
		return keys.Identity{}, refusal.SeatRequired.New("only a seat can %s", doing)
	}
	id, err := c.keys.Seat(c.seat)
	if errors.Is(err, refusal.PrivateKeyAbsent) && !c.remote {
		err = cmp.Or(c.home.Check(), err)
	}
	return id, err
}

// signers returns the seat's name and its keys, newest first, or for the operator no name and the office's key.
func (c *Client) signers() (seat string, signers []envelope.SigningKey, err error) {
	if c.seat == "" {
		key, err := c.keys.Office()
		return "", []envelope.SigningKey{key}, err
	}
	id, err := c.identity("sign")
	if err == nil {
		_, err = id.Signing()
	}
	return id.Seat(), id.Signers(), err
}

// signer returns the key that last logged in, or before any has the newest.
func (c *Client) signer() (seat string, key envelope.SigningKey, err error) {
	seat, signers, err := c.signers()
	if err != nil {
		return "", key, err
	}
	if last := c.lastLogin(); last.token != "" {
		return seat, last.key, nil
	}
	return seat, signers[0], nil
}

func (c *Client) lastLogin() login {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.login
}

// logIn tries older keys too, as a rotation may have stopped before the office heard of the newest.
func (s session) logIn(ctx context.Context) (token string, err error) {
	c := s.client
	seat, signers, err := c.signers()
	if err != nil {
		return "", err
	}
	challenge, err := askWith[wire.Challenge](ctx, s, "POST /v1/challenges", "", wire.ChallengeRequest{Seat: seat})
	if err != nil {
		return "", err
	}
	// A challenge names its office, so another's that is passed on gets no signature.
	named, _, _ := strings.Cut(challenge.Challenge, "~")
	id, _ := envelope.ParseHash("sha256:" + named)
	if err := s.checkOffice(id); err != nil {
		return "", err
	}
	var ended, unknown error
	for _, key := range signers {
		granted, err := askWith[wire.Token](ctx, s, "POST /v1/logins", "", wire.Login{
			Challenge: challenge.Challenge, Key: key.Public(), Signature: office.Answer(challenge.Challenge, key),
		})
		switch {
		case errors.Is(err, refusal.LoginRefused):
			unknown = err
		case errors.Is(err, refusal.KeyRevoked), errors.Is(err, refusal.KeyReplaced):
			ended = cmp.Or(ended, err)
		case err != nil:
			return "", err
		default:
			c.mu.Lock()
			c.login = login{granted.Token, key}
			c.mu.Unlock()
			return granted.Token, nil
		}
	}
	return "", cmp.Or(ended, unknown)
}
