package client

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/keys"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client/internal/pins"
	"github.com/saipost/saipost/postoffice/internal/op"
	"github.com/saipost/saipost/promotion"
)

// Opened is a verified message with its payload, which is data: it can say anything and authorises nothing.
type Opened struct {
	postoffice.Item        // OpenedAt is set only if it was opened before
	Payload         []byte `json:"payload_b64"`
	Enclosures
}

// Open checks a message's bytes against its id, verifies and decrypts it, and
// hands it to use. The message is marked read only after use has returned nil.
// It can be opened again until it expires. While the journal is damaged it stays unread.
// Its sender can open it too, which marks nothing and spends no open.
func (c *Client) Open(ctx context.Context, id string, use func(Opened) error) error {
	used := false
	err := c.open(ctx, id, func(opened Opened) error {
		err := use(opened)
		used = err == nil
		return err
	})
	if used && errors.Is(err, refusal.JournalDamaged) {
		return nil
	}
	return err
}

func (c *Client) open(ctx context.Context, id string, use func(Opened) error) error {
	opened, err := c.Fetch(ctx, id)
	if err != nil {
		return err
	}
	return c.useThenMark(ctx, opened, use)
}

func (c *Client) useThenMark(ctx context.Context, opened Opened, use func(Opened) error) error {
	if !strings.EqualFold(opened.To, c.seat) {
		return use(opened)
	}
	wasRead := opened.State == postoffice.Read
	opened.State = postoffice.Read
	if err := use(opened); err != nil || wasRead {
		return err
	}
	_, err := c.Dismiss(ctx, opened.ID.Hex())
	return err
}

// Fetch is Open for a caller that will Dismiss the message itself, once it has passed the payload on.
func (c *Client) Fetch(ctx context.Context, id string) (Opened, error) {
	return withPayload(c.unseal(ctx, id, spending))
}

// Peek is Fetch that spends no open of a budget: for going on with a message that is open already.
func (c *Client) Peek(ctx context.Context, id string) (Opened, error) {
	return withPayload(c.unseal(ctx, id, peeking))
}

func withPayload(item Opened, opened envelope.Opened, err error) (Opened, error) {
	item.Header, item.Urgent = opened.Header().Unmarked()
	item.Payload = append([]byte{}, opened.Payload()...)
	return item, err
}

// Audit opens a message without marking it read, and leaves an event with the
// reason that its recipient can see. The recipient's private keys must be in Home.
func (c *Client) Audit(ctx context.Context, id, reason string) (Opened, error) {
	item, err := c.Trace(ctx, id)
	if err != nil {
		return Opened{}, err
	}
	if c.seat != "" && !strings.EqualFold(c.seat, item.To) {
		return Opened{}, refusal.Forbidden.New("only the operator may audit the mail of %s", item.To)
	}
	recipient, err := c.keys.Seat(item.To) // first, so that an audit that cannot read leaves no event
	if err != nil {
		return Opened{}, err
	}
	return withPayload(c.unsealAs(ctx, recipient, id, func(s session, prefix envelope.Prefix) (op.Fetched, error) {
		return ask(ctx, s, op.AuditMail, op.Audit{ID: op.ID(prefix.String()), Reason: reason})
	}))
}

var spending, peeking = op.Fetch{}, op.Fetch{Peek: true}

// unseal fetches, checks and decrypts a message, and leaves it as it is.
func (c *Client) unseal(
	ctx context.Context, id string, how op.Fetch,
) (item Opened, opened envelope.Opened, err error) {
	me, err := c.identity("open mail")
	if err != nil {
		return item, opened, err
	}
	return c.unsealAs(ctx, me, id, func(s session, prefix envelope.Prefix) (op.Fetched, error) {
		return s.fetch(ctx, prefix, how)
	})
}

func (s session) fetch(ctx context.Context, prefix envelope.Prefix, how op.Fetch) (op.Fetched, error) {
	how.ID = op.ID(prefix.String())
	return ask(ctx, s, op.FetchMail, how)
}

func (c *Client) unsealAs(
	ctx context.Context, recipient keys.Identity, id string, fetch func(session, envelope.Prefix) (op.Fetched, error),
) (item Opened, opened envelope.Opened, err error) {
	prefix, err := envelope.ParsePrefix(id)
	if err != nil {
		return item, opened, err
	}
	var fetched op.Fetched
	err = c.use(ctx, func(s session) (err error) {
		if fetched.Container == nil { // fetching again would spend another open
			if fetched, err = fetch(s, prefix); err != nil {
				return err
			}
		}
		seats := directory{}
		opened, err = s.open(ctx, seats, recipient, prefix, fetched)
		fetched.KeyRevoked = fetched.KeyRevoked || seats.revoked(opened.Header())
		if err == nil {
			item.Enclosures, err = s.enclosures(ctx, opened, fetched.Cover, mailParts(seats, recipient))
		}
		return err
	})
	item.Item = fetched.Item
	return item, opened, err
}

// open is read, for one message.
func (s session) open(
	ctx context.Context, seats directory, recipient keys.Identity, prefix envelope.Prefix, fetched op.Fetched,
) (envelope.Opened, error) {
	return s.read(ctx, seats, readerOf(recipient), prefix, fetched)
}

// unreadable reports whether a refusal is about one message, and would not stop the next.
func unreadable(err error) bool {
	switch refusal.From(err).Code {
	case refusal.DecryptionFailed, refusal.RecipientKeyMismatch, refusal.BundleInvalid,
		refusal.AlreadyExpired, refusal.PeerKeysChanged, refusal.AttachmentDamaged, refusal.NotRereadable:
		return true
	}
	return false
}

// Verify proves a container against the keys that the office has enrolled, and delivers nothing.
func (c *Client) Verify(ctx context.Context, container []byte) (envelope.Verified, error) {
	return within(ctx, c, func(s session) (envelope.Verified, error) { return s.verify(ctx, directory{}, container) })
}

// directory is the seats that have been looked up.
type directory map[string]roster.Seat

func (d directory) Keys(seat string) envelope.PublicKeys { return d[seat].PublicKeys }

// revoked reports whether the key that signed a message has been revoked.
func (d directory) revoked(h envelope.Header) bool { return d[h.From].CheckUnrevoked(h.FromKey) != nil }

// verify adds to seats the two that the container names.
func (s session) verify(
	ctx context.Context, seats directory, container []byte,
) (verified envelope.Verified, err error) {
	parsed, err := envelope.Parse(container)
	if err != nil {
		return verified, err
	}
	names := slices.DeleteFunc([]string{parsed.Header().From, parsed.Header().To}, func(name string) bool {
		_, known := seats[name]
		return known
	})
	s, err = s.withSeats(ctx, names...)
	if err != nil {
		return verified, err
	}
	for _, name := range names {
		if seat, err := s.seat(ctx, name); err == nil {
			seats[seat.Name] = seat
		} else if !errors.Is(err, refusal.UnknownSeat) {
			return verified, err
		}
	}
	verified, err = parsed.Verify(seats)
	if err == nil {
		err = verified.CheckRecipient(seats)
	}
	h := parsed.Header()
	if err == nil && seats[h.From].Name != "" { // a key that is no longer in use must have been pinned too
		signer := pins.Offered(seats[h.From])
		signer.InUse = []envelope.Hash{h.FromKey}
		err = s.client.checkPeer(signer)
	}
	return verified, err
}

// Evidence returns what a message's record cites: with its bytes where the sender sent them all, and
// otherwise only cited.
func (c *Client) Evidence(ctx context.Context, id string, record sailang.Record) ([]promotion.Exhibit, error) {
	listed, err := call(ctx, c, op.ListParts, op.Message{ID: op.ID(id)})
	if err != nil {
		return nil, err
	}
	me, err := c.identity("open mail")
	if err != nil {
		return nil, err
	}
	parts := make([]op.Part, len(listed.Parts))
	for i, id := range listed.Parts {
		parts[i].ID = id
	}
	payloads, err := within(ctx, c, func(s session) ([][]byte, error) {
		return s.openParts(ctx, directory{}, me, parts)
	})
	if err != nil {
		return nil, err
	}
	return promotion.Assemble(record.Fields().Evidence, payloads), nil
}

// openParts returns the payloads of those parts that can be read. It fetches any that lacks its container.
func (s session) openParts(ctx context.Context, seats directory, me keys.Identity, parts []op.Part) ([][]byte, error) {
	var payloads [][]byte
	for _, part := range parts {
		opened, err := mailParts(seats, me)(ctx, s, part)
		if err == nil {
			payloads = append(payloads, opened.Payload())
		} else if !unreadable(err) {
			return nil, err
		}
	}
	return payloads, nil
}
