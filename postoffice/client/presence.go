package client

import (
	"context"
	"slices"
	"time"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/local"
	"github.com/saipost/saipost/postoffice/internal/op"
)

// WhoQuery selects seats. The zero value is all that are not retired.
type WhoQuery struct {
	Seats   []string // only these, retired or not
	Retired bool     // retired seats too
}

// Who says which seats are there, and what they are doing.
func (c *Client) Who(ctx context.Context, q WhoQuery) (postoffice.Who, error) {
	return call(ctx, c, op.ListPresence, op.PresenceFilter{SeatFilter: op.SeatFilter{Names: q.Seats}, Retired: q.Retired})
}

// SetDoing sets the line about the seat's work that Who shows, of up to 200 characters. It is not sealed.
// An empty one removes it.
func (c *Client) SetDoing(ctx context.Context, line string) error {
	seat, err := c.ownName("say what it is doing")
	if err != nil {
		return err
	}
	_, err = call(ctx, c, op.SetDoing, op.Doing{Seat: seat, Doing: line})
	return err
}

// SpendWake is for a program that is about to give a model a turn because mail or a job has come.
// Once the seat has had its wakes_per_hour it is refused as RATE_LIMITED, and the program leaves the model idle.
// If mail is what the turn is for, an urgent item of it can still wake the seat: three times for each sender.
func (c *Client) SpendWake(ctx context.Context, mail ...postoffice.Item) (postoffice.Wakes, error) {
	seat, err := c.ownName("be woken")
	if err != nil {
		return postoffice.Wakes{}, err
	}
	wake := op.Wake{Seat: seat}
	for _, item := range mail {
		if item.Tier() == postoffice.UrgentTier && !slices.Contains(wake.UrgentFrom, item.From) {
			wake.UrgentFrom = append(wake.UrgentFrom, item.From)
		}
	}
	return call(ctx, c, op.SpendWake, wake)
}

// News returns the mail, open jobs and matters that are new since the cursor of earlier news, which may be empty.
// It waits up to timeout for some. A negative timeout never ends.
// It leaves out the answers that are kept for a conversation with another Session.
func (c *Client) News(
	ctx context.Context, to postoffice.Conversation, cursor string, timeout time.Duration,
) (news postoffice.News, err error) {
	seat, err := c.ownName("have news")
	if err != nil {
		return news, err
	}
	left, poll := timeLeft(timeout), c.newPoll()
	defer poll.end()
	for {
		seen, polling := local.VersionOf(c.home), false
		err := c.use(ctx, func(s session) (err error) {
			in := op.NewsQuery{Seat: seat, Session: to.Session, Cursor: cursor}
			polling = s.InProcess()
			if !polling { // in process, a wait would hold the lock
				in.WaitMillis = int(millis(left()))
			}
			news, err = ask(ctx, s, op.GetNews, in)
			return err
		})
		if err != nil || !news.Empty() || left() == 0 {
			return news, err
		}
		c.link.LetGo()
		cursor = news.Cursor
		if polling && !news.MoreMail {
			if err := poll.awaitChange(ctx, seen, left()); err != nil {
				return news, err
			}
		}
	}
}

func (c *Client) ownName(doing string) (op.SeatName, error) {
	if c.seat == "" {
		return "", refusal.SeatRequired.New("only a seat can %s", doing)
	}
	return op.SeatName(c.seat), nil
}

// poll is one wait without a daemon. From its first pause until its end, the seat counts as waiting.
type poll struct {
	client *Client
	unseen bool // the wait is not the seat's own
	unmark func()
}

func (c *Client) newPoll() *poll { return &poll{client: c, unseen: c.seat == ""} }

func (p *poll) awaitChange(ctx context.Context, seen local.Version, timeout time.Duration) error {
	if p.unmark == nil && !p.unseen && timeout > 0 {
		p.unmark = p.client.home.BeginPolling(p.client.seat)
	}
	return p.client.awaitChange(ctx, seen, timeout)
}

func (p *poll) end() {
	if p.unmark != nil {
		p.unmark()
	}
}
