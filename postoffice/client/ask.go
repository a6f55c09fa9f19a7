package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/local"
	"github.com/saipost/saipost/postoffice/internal/op"
)

// Asking is messages whose answers one conversation awaits. An answer is a recipient's first reply to its own copy.
//
// No other reader under the seat is handed those answers by OpenNext, Wait or Triage. After Close, or the death of
// the process, each is still kept for [postoffice.AnswerKept] from when it arrives, or until Release says that
// the conversation has ended. Resume returns it, and so does a Query with that Asker. It is for one goroutine.
type Asking struct {
	// Deliveries says what became of each copy that Ask sent. Only those that arrived are awaited.
	Deliveries []postoffice.Delivery

	client *Client
	holds  op.Holds
	stop   func()
}

// Answers is how far an Asking has come, in the order of its recipients.
type Answers struct {
	Answers []Opened  `json:"answers"` // the Ref of each is the copy that it answers
	Missing []Missing `json:"missing"`
}

// Missing is a copy whose answer has not come, or cannot be opened.
type Missing struct {
	ID    envelope.Hash     `json:"id"`
	To    string            `json:"to"`
	State postoffice.State  `json:"state,omitempty"` // of the copy, if the office has said
	Error *postoffice.Error `json:"error,omitempty"` // why an answer that has come cannot be opened
}

func (c *Client) newAsking() *Asking {
	return &Asking{client: c, holds: op.Holds{Reader: rand.Text()}, stop: func() {}}
}

// Ask sends a letter, as a question unless it has another Kind. An error means that nothing was sent.
// Call [Asking.Wait] next, and Close the result. An asker that has no name is the zero value.
func (c *Client) Ask(ctx context.Context, asker postoffice.Conversation, letter Letter) (*Asking, error) {
	letter.Kind = cmp.Or(letter.Kind, envelope.Question)
	letter.Queue = false
	a := c.newAsking()
	// The answers are held before the question leaves, as one may come at once.
	deliveries, err := c.send(ctx, letter, func(s session, sealed []envelope.Parsed) error {
		if len(sealed) == 0 || len(a.holds.Holds) > 0 {
			return nil
		}
		holds := op.Holds{Reader: a.holds.Reader}
		for _, env := range sealed {
			holds.Holds = append(holds.Holds, op.Hold{ID: env.ID(), AnswerFrom: env.Header().To})
		}
		first := holds
		first.Asker = &asker // renewals leave it out, and so write nothing to last
		if _, err := ask(ctx, s, op.SetHolds, first); err != nil {
			return err
		}
		a.holds, a.stop = holds, c.keepHolds(ctx, holds)
		return nil
	})
	if err != nil {
		a.Close(ctx)
		return nil, err
	}
	a.Deliveries = deliveries
	var arrived []op.Hold
	for _, d := range deliveries {
		if d.Status == postoffice.Accepted || d.Status == postoffice.Duplicate {
			arrived = append(arrived, op.Hold{ID: d.ID, AnswerFrom: d.To})
		}
	}
	a.await(ctx, &asker, arrived)
	return a, nil
}

// Resume awaits the answers to messages that the seat has sent, of any kind. They may have come, and been read.
// A message that has an asker keeps it.
func (c *Client) Resume(ctx context.Context, asker postoffice.Conversation, ids ...string) (*Asking, error) {
	if _, err := c.identity("await answers"); err != nil {
		return nil, err
	}
	if len(ids) == 0 {
		return nil, refusal.Usage.New("no message is named whose answer to await").
			WithHint("`saipost scan --sent --owed` lists the questions that you asked, and that lack an answer.")
	}
	found, err := call(ctx, c, op.ListAnswers, op.Questions{IDs: ids})
	if err != nil {
		return nil, err
	}
	var holds []op.Hold
	for _, each := range found.Items {
		hold := op.Hold{ID: each.Question.ID, AnswerFrom: each.Question.To}
		if !slices.Contains(holds, hold) {
			holds = append(holds, hold)
		}
	}
	a := c.newAsking()
	a.await(ctx, &asker, holds)
	return a, nil
}

// await has it hold these answers, and no others.
func (a *Asking) await(ctx context.Context, asker *postoffice.Conversation, holds []op.Hold) {
	if slices.Equal(holds, a.holds.Holds) {
		return
	}
	a.stop()
	a.holds.Holds = holds
	a.client.tryHolds(ctx, op.Holds{Reader: a.holds.Reader, Holds: holds, Asker: asker})
	a.stop = a.client.keepHolds(ctx, a.holds)
}

// Close says that nobody is waiting, so that a notice tells of answers that are unread or still to come.
func (a *Asking) Close(ctx context.Context) {
	a.await(ctx, nil, nil)
	a.stop()
}

// Wait returns once every copy has its answer, or after timeout; a negative one never ends. It waits through an office
// that is busy or restarts. With an error it still says how far it came. The answers stay unread until MarkRead.
func (a *Asking) Wait(ctx context.Context, timeout time.Duration) (Answers, error) {
	known := map[envelope.Hash]op.Answered{}
	err := a.watch(ctx, timeLeft(timeout), known)
	result := Answers{Answers: []Opened{}, Missing: []Missing{}}
	for _, hold := range a.holds.Holds {
		found := known[hold.ID]
		missing := Missing{ID: hold.ID, To: hold.AnswerFrom, State: found.Question.State}
		if found.Answer != nil {
			opened, err := a.open(ctx, hold, found.Answer.ID)
			if err == nil {
				result.Answers = append(result.Answers, opened)
				continue
			}
			missing.Error = refusal.From(err)
		}
		result.Missing = append(result.Missing, missing)
	}
	return result, err
}

// open does not take the office's word for what a message answers.
func (a *Asking) open(ctx context.Context, asked op.Hold, id envelope.Hash) (Opened, error) {
	opened, err := a.client.Fetch(ctx, id.Hex())
	if err == nil && (opened.From != asked.AnswerFrom || string(opened.Ref) != asked.ID.String()) {
		err = refusal.BundleInvalid.New("the office gave %s as an answer to %s, which it is not", id.Short(), asked.ID.Short())
	}
	return opened, err
}

// watch fills known, until no answer is lacking or no time is left.
func (a *Asking) watch(ctx context.Context, left func() time.Duration, known map[envelope.Hash]op.Answered) error {
	c, poll := a.client, a.client.newPoll()
	defer poll.end()
	for len(a.lacking(known)) > 0 {
		seen, polling := local.VersionOf(c.home), false
		err := c.use(ctx, func(s session) error {
			in := op.Questions{IDs: a.lacking(known)}
			polling = s.InProcess()
			if !polling { // in process, a wait would hold the lock
				in.WaitMillis = int(millis(left()))
			}
			found, err := ask(ctx, s, op.ListAnswers, in)
			for _, each := range found.Items {
				known[each.Question.ID] = each
			}
			return err
		})
		if len(a.lacking(known)) == 0 || left() == 0 || err != nil && !refusal.From(err).Code.Temporary() {
			return err
		}
		c.link.LetGo()
		switch {
		case err != nil:
			err = c.awaitChange(ctx, local.VersionOf(c.home), min(left(), time.Second))
		case polling:
			err = poll.awaitChange(ctx, seen, left())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *Asking) lacking(known map[envelope.Hash]op.Answered) (ids []string) {
	for _, hold := range a.holds.Holds {
		if known[hold.ID].Answer == nil {
			ids = append(ids, hold.ID.Hex())
		}
	}
	return ids
}

// MarkRead marks the answers read. Call it once they have been used, so that a crash loses none.
// While the journal is damaged they stay unread.
func (a *Asking) MarkRead(ctx context.Context, answers Answers) error {
	for _, answer := range answers.Answers {
		if answer.State != postoffice.Unread {
			continue
		}
		_, err := a.client.Dismiss(ctx, answer.ID.Hex())
		if err != nil && !errors.Is(err, refusal.JournalDamaged) {
			return err
		}
	}
	return nil
}
