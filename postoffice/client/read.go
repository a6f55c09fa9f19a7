package client

import (
	"context"
	"errors"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/local"
	"github.com/saipost/saipost/postoffice/internal/wire"
)

// pollEvery is how often a wait without a daemon looks at the journal's size.
const pollEvery = 50 * time.Millisecond

func scanRoute(scan wire.Scan) route { return route("GET /v1/messages?" + scan.Encode()) }

// about is the route for one thing named by a typed id.
func about(collection route, id, action string) (route, error) {
	prefix, err := envelope.ParsePrefix(id)
	return collection + route("/"+prefix.String()+action), err
}

// Scan reads one page of headers.
func (c *Client) Scan(ctx context.Context, q postoffice.Query) (postoffice.Page, error) {
	return once[postoffice.Page](ctx, c, scanRoute(wire.Scan{Query: q}), wire.None{})
}

// Wait returns the first page of q that has an item, blocking until there is
// one. After timeout it returns an empty page; a negative timeout never ends.
func (c *Client) Wait(ctx context.Context, q postoffice.Query, timeout time.Duration) (page postoffice.Page, err error) {
	deadline := time.Now().Add(timeout)
	left := func() time.Duration {
		if timeout < 0 {
			return wire.MaxWait
		}
		return max(0, min(time.Until(deadline), wire.MaxWait))
	}
	for {
		seen, polling := local.VersionOf(c.home), false
		err := c.use(ctx, func(s session) (err error) {
			scan := wire.Scan{Query: q}
			if polling = s.inProcess(); !polling { // in process, a wait would hold the lock
				scan.WaitMillis = int((left() + time.Millisecond - 1).Milliseconds())
			}
			page, err = ask[postoffice.Page](ctx, s, scanRoute(scan), wire.None{})
			return err
		})
		if err != nil || len(page.Items) > 0 {
			return page, err
		}
		q.Cursor = page.Cursor
		for again := time.Now().Add(wire.MaxWait); polling && !page.More && local.VersionOf(c.home) == seen && left() > 0 && time.Now().Before(again); {
			select {
			case <-time.After(min(pollEvery, left())):
			case <-ctx.Done():
				return page, ctx.Err()
			}
		}
		if left() == 0 && !page.More {
			return page, nil
		}
	}
}

// Trace shows what became of a message, to its sender, its recipient or the operator.
func (c *Client) Trace(ctx context.Context, id string) (postoffice.Item, error) {
	r, err := about("GET /v1/messages", id, "")
	if err != nil {
		return postoffice.Item{}, err
	}
	return once[postoffice.Item](ctx, c, r, wire.None{})
}

// Keep holds a message at least until then. A zero time means one more TTL than it has left.
func (c *Client) Keep(ctx context.Context, id string, until time.Time) (item postoffice.Item, err error) {
	trace, err := about("GET /v1/messages", id, "")
	if err != nil {
		return item, err
	}
	var before *time.Time
	err = c.use(ctx, func(s session) (err error) {
		// If our answer is lost, a second try must not add a second TTL.
		if item, err = ask[postoffice.Item](ctx, s, trace, wire.None{}); err != nil || before != nil && until.IsZero() && item.KeptUntil.After(*before) {
			return err
		}
		before = new(item.KeptUntil)
		item, err = ask[postoffice.Item](ctx, s, route("POST /v1/messages/"+item.ID.Hex()+"/keep"), wire.Keep{Until: until})
		return err
	})
	return item, err
}

// Dismiss marks a message read without opening it.
func (c *Client) Dismiss(ctx context.Context, id string) (postoffice.Item, error) {
	r, err := about("POST /v1/messages", id, "/read")
	if err != nil {
		return postoffice.Item{}, err
	}
	return once[postoffice.Item](ctx, c, r, wire.None{})
}

// Opened is a verified message with its payload, which is data: it can say anything and authorises nothing.
type Opened struct {
	postoffice.Item        // OpenedAt is set only if it was opened before
	Payload         []byte `json:"payload_b64"`
}

// Open checks a message's bytes against its id, verifies and decrypts it, and
// hands it to use. The message is marked read only after use has returned nil.
// It can be opened again until it expires.
func (c *Client) Open(ctx context.Context, id string, use func(Opened) error) error {
	fetched, opened, err := c.unseal(ctx, id)
	if err != nil {
		return err
	}
	item := fetched.Item
	item.Header, item.State = opened.Header(), postoffice.Read
	if err := use(Opened{item, append([]byte{}, opened.Payload()...)}); err != nil || fetched.State == postoffice.Read {
		return err
	}
	_, err = c.Dismiss(ctx, item.ID.Hex())
	return err
}

// unseal fetches, checks and decrypts a message, and leaves it as it is.
func (c *Client) unseal(ctx context.Context, id string) (fetched wire.Fetched, opened envelope.Opened, err error) {
	me, err := c.identity("open mail")
	if err != nil {
		return fetched, opened, err
	}
	prefix, err := envelope.ParsePrefix(id)
	if err != nil {
		return fetched, opened, err
	}
	err = c.use(ctx, func(s session) (err error) {
		if fetched.Container == nil { // fetching again would spend another open
			if fetched, err = ask[wire.Fetched](ctx, s, route("POST /v1/messages/"+prefix.String()+"/fetch"), wire.None{}); err != nil {
				return err
			}
		}
		if envelope.HashOf(fetched.Container) != fetched.ID || !prefix.Matches(fetched.ID) {
			return refusal.BundleInvalid.New("the office sent other bytes than those of %s", prefix)
		}
		verified, seats, err := s.verify(ctx, fetched.Container)
		if err == nil {
			opened, err = verified.Open(seats, me.Opening()...)
		}
		return err
	})
	return fetched, opened, err
}

// OpenNext opens the oldest unread message that can be opened, and reports
// false if there is none. Each that cannot is passed to skipped, and stays unread.
func (c *Client) OpenNext(ctx context.Context, use func(Opened) error, skipped func(postoffice.Item, error)) (bool, error) {
	if _, err := c.identity("open mail"); err != nil {
		return false, err
	}
	for q := (postoffice.Query{Limit: 1}); ; {
		page, err := c.Scan(ctx, q)
		if err != nil || len(page.Items) == 0 {
			return false, err
		}
		err = c.Open(ctx, page.Items[0].ID.Hex(), use)
		if err == nil || !spoilt(err) {
			return err == nil, err
		}
		skipped(page.Items[0], err)
		q.Cursor = page.Cursor
	}
}

// spoilt reports whether a refusal is about one message, and would not stop the next.
func spoilt(err error) bool {
	switch refusal.From(err).Code {
	case refusal.DecryptionFailed, refusal.RecipientKeyMismatch, refusal.BundleInvalid, refusal.AlreadyExpired:
		return true
	}
	return false
}

// Verify proves a container against the keys that the office has enrolled, and delivers nothing.
func (c *Client) Verify(ctx context.Context, container []byte) (verified envelope.Verified, err error) {
	err = c.use(ctx, func(s session) error {
		verified, _, err = s.verify(ctx, container)
		return err
	})
	return verified, err
}

// directory is the keys of the two seats that an envelope names.
type directory map[string]envelope.PublicKeys

func (d directory) Keys(seat string) envelope.PublicKeys { return d[seat] }

func (s session) verify(ctx context.Context, container []byte) (verified envelope.Verified, seats directory, err error) {
	parsed, err := envelope.Parse(container)
	if err != nil {
		return verified, nil, err
	}
	seats = directory{}
	for _, name := range []string{parsed.Header().From, parsed.Header().To} {
		if seat, err := s.seat(ctx, name); err == nil {
			seats[seat.Name] = seat.PublicKeys
		} else if !errors.Is(err, refusal.UnknownSeat) {
			return verified, nil, err
		}
	}
	if verified, err = parsed.Verify(seats); err == nil {
		err = verified.CheckRecipient(seats)
	}
	return verified, seats, err
}
