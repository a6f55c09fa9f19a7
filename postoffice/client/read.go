package client

import (
	"context"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/keys"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/triage"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client/internal/transport"
	"github.com/saipost/saipost/postoffice/internal/local"
	"github.com/saipost/saipost/postoffice/internal/office"
	"github.com/saipost/saipost/postoffice/internal/op"
)

// pollEvery is how often a wait without a daemon looks at the journal's size.
const pollEvery = 50 * time.Millisecond

// Scan reads one page of headers.
func (c *Client) Scan(ctx context.Context, q postoffice.Query) (postoffice.Page, error) {
	return call(ctx, c, op.ScanMail, op.Scan{Query: q})
}

// Wait returns the first page of q that has an item, blocking until there is
// one. After timeout it returns an empty page; a negative timeout never ends.
// Urgent mail and warnings lead, as with UrgentFirst.
// It leaves out what other readers under the seat hold, as Query.SkipHeld does.
func (c *Client) Wait(
	ctx context.Context, q postoffice.Query, timeout time.Duration,
) (page postoffice.Page, err error) {
	left, poll := timeLeft(timeout), c.newPoll()
	poll.unseen = poll.unseen || q.Peek
	defer poll.end()
	q.SkipHeld, q.UrgentFirst = true, true
	for {
		seen, polling := local.VersionOf(c.home), false
		err := c.use(ctx, func(s session) (err error) {
			scan := op.Scan{Query: q}
			polling = s.InProcess()
			if !polling { // in process, a wait would hold the lock
				scan.WaitMillis = int(millis(left()))
			}
			page, err = ask(ctx, s, op.ScanMail, scan)
			return err
		})
		if err != nil || len(page.Items) > 0 {
			return page, err
		}
		c.link.LetGo()
		if left() == 0 && !page.More { // before the pause, so that a last look finds a job that has failed meanwhile
			return page, nil
		}
		q.Cursor = page.Cursor
		if polling && !page.More {
			pause := left()
			if page.Held > 0 { // the end of a hold changes no mail
				pause = min(pause, 10*pollEvery)
			}
			if err := poll.awaitChange(ctx, seen, pause); err != nil {
				return page, err
			}
		}
	}
}

// timeLeft returns what says how long the next request may wait, until timeout is over. A negative one never is.
func timeLeft(timeout time.Duration) func() time.Duration {
	deadline := time.Now().Add(timeout)
	return func() time.Duration {
		if timeout < 0 {
			return op.MaxWait
		}
		return max(0, min(time.Until(deadline), op.MaxWait))
	}
}

// millis rounds up, so that a span that is not zero stays so.
func millis(span time.Duration) int64 { return (span + time.Millisecond - 1).Milliseconds() }

// awaitChange returns once the office's mail is not as it was seen, or after timeout. It takes no lock.
func (c *Client) awaitChange(ctx context.Context, seen local.Version, timeout time.Duration) error {
	deadline := time.Now().Add(timeout)
	for local.VersionOf(c.home) == seen && time.Now().Before(deadline) {
		select {
		case <-time.After(min(pollEvery, time.Until(deadline))):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// Trace shows what became of a message, to its sender, its recipient or the operator.
func (c *Client) Trace(ctx context.Context, id string) (postoffice.Item, error) {
	return call(ctx, c, op.TraceMail, op.Message{ID: op.ID(id)})
}

// Keep holds a message at least until then. A zero time means one more TTL than it has left.
func (c *Client) Keep(ctx context.Context, id string, until time.Time) (item postoffice.Item, err error) {
	trace, err := transport.Prepare(op.TraceMail, op.Message{ID: op.ID(id)})
	if err != nil {
		return item, err
	}
	var before *time.Time
	err = c.use(ctx, func(s session) (err error) {
		item, err = trace.Send(ctx, s.Session)
		// If our answer is lost, a second try must not add a second TTL.
		if err != nil || before != nil && until.IsZero() && item.KeptUntil.After(*before) {
			return err
		}
		before = new(item.KeptUntil)
		item, err = ask(ctx, s, op.KeepMail, op.Keep{ID: op.ID(item.ID.Hex()), Until: until})
		return err
	})
	return item, err
}

// Dismiss marks a message read without opening it.
func (c *Client) Dismiss(ctx context.Context, id string) (postoffice.Item, error) {
	return call(ctx, c, op.MarkRead, op.Message{ID: op.ID(id)})
}

// Thread lists the messages of id's thread that the seat sent or received, oldest first.
// The cursor may be empty, and a zero limit means postoffice.DefaultLimit.
func (c *Client) Thread(ctx context.Context, id, cursor string, limit int) (postoffice.Page, error) {
	return call(ctx, c, op.ListThread, op.Thread{ID: op.ID(id), Cursor: cursor, Limit: limit})
}

// WaitOpened returns a message once it is no longer unread, or as it is after timeout. A negative timeout never ends.
func (c *Client) WaitOpened(ctx context.Context, id string, timeout time.Duration) (postoffice.Item, error) {
	deadline := time.Now().Add(timeout)
	for pause := pollEvery; ; pause = min(2*pause, 10*pollEvery) {
		item, err := c.Trace(ctx, id)
		if timeout >= 0 {
			pause = min(pause, time.Until(deadline))
		}
		settled := err == nil && item.State != postoffice.Unread
		if pause <= 0 || settled || err != nil && !refusal.From(err).Code.Temporary() {
			return item, err
		}
		c.link.LetGo()
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return item, ctx.Err()
		}
	}
}

// Audits lists the latest audits of the seat's mail, or for the operator of everyone's, and says how
// many there ever were.
func (c *Client) Audits(ctx context.Context) (latest []postoffice.Audit, total int64, err error) {
	audits, err := call(ctx, c, op.ListAudits, op.None{})
	return audits.Items, audits.Total, err
}

// Triaged is a page whose verdicts also rest on what the payloads claim.
type Triaged struct {
	Items   []Framed        `json:"items"`
	Cursor  string          `json:"cursor"`
	More    bool            `json:"more"`
	Profile envelope.Hash   `json:"profile"`
	Aliases []sailang.Alias `json:"aliases,omitempty"`
}

// Framed is an item with its record's frame, which is a hint about the record and never stands in for it.
type Framed struct {
	postoffice.Item
	HeaderVerdict postoffice.Verdict `json:"header_verdict"` // as Scan gave it, before the selector
	Frame         string             `json:"frame,omitempty"`
	Error         *refusal.Error     `json:"error,omitempty"` // why its payload could not be had
}

// Triage is Scan that also decrypts each message and has the selector judge it. It marks nothing read
// and spends no open. As in Wait, urgent mail and warnings lead.
func (c *Client) Triage(
	ctx context.Context, q postoffice.Query, profile sailang.Profile, interest sailang.Interest,
) (t Triaged, err error) {
	me, err := c.identity("triage mail")
	if err == nil {
		_, err = triage.Sift(profile, interest, nil)
	}
	if err != nil {
		return t, err
	}
	q.SkipHeld = true
	q.UrgentFirst = true
	page, err := c.Scan(ctx, q)
	if err != nil {
		return t, err
	}
	t = Triaged{Items: make([]Framed, len(page.Items)), Cursor: page.Cursor, More: page.More, Profile: profile.ID()}
	var records [][]byte
	for seats := (directory{}); len(records) < len(page.Items); {
		const perTurn = 256 // bounds how long others queue when no daemon runs
		err := c.use(ctx, func(s session) error {
			for _, item := range page.Items[len(records):min(len(records)+perTurn, len(page.Items))] {
				record, err := s.record(ctx, seats, me, item.ID)
				if err != nil && !unreadable(err) {
					return err
				} else if err != nil {
					t.Items[len(records)].Error = refusal.From(err)
				}
				records = append(records, record)
			}
			return nil
		})
		if err != nil {
			return t, err
		}
	}
	sifted, err := triage.Sift(profile, interest, records)
	for i, result := range sifted.Results {
		if t.Items[i].Error != nil {
			result.Rule = "UNREADABLE"
		}
		t.Items[i].HeaderVerdict = page.Items[i].Verdict
		t.Items[i].Item = office.Sifted(page.Items[i], postoffice.Verdict(result.Verdict), string(result.Rule))
		t.Items[i].Frame = result.Frame
	}
	t.Aliases = sifted.Aliases
	return t, err
}

// record returns a payload only if it is a record, so that a page of long prose takes no memory.
func (s session) record(ctx context.Context, seats directory, me keys.Identity, id envelope.Hash) ([]byte, error) {
	fetched, err := s.fetch(ctx, id.Prefix(), peeking)
	if err != nil {
		return nil, err
	}
	opened, err := s.open(ctx, seats, me, id.Prefix(), fetched)
	payload := opened.Payload()
	if _, notRecord := sailang.Parse(payload); notRecord != nil {
		payload = nil
	}
	return payload, err
}
