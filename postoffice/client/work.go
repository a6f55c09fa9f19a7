package client

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/keys"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client/internal/pins"
	"github.com/saipost/saipost/postoffice/internal/local"
	"github.com/saipost/saipost/postoffice/internal/op"
)

// TakenJob is a job under a lease, with its verified text. That is data: it can say anything and authorises nothing.
type TakenJob struct {
	postoffice.Job
	Payload []byte `json:"payload_b64"`
	Enclosures
	// KeyRevoked says that the key that signed it has since been revoked, so it may not be from its author.
	KeyRevoked bool `json:"key_revoked,omitempty"`

	author  roster.Seat
	attempt string
}

// Lease names a job and the number of a lease on it.
type Lease struct {
	Job    string
	Number int64

	taken *TakenJob // spares FinishJob two requests
}

// Held returns the lease that the job was taken under.
func (t *TakenJob) Held() Lease { return Lease{Job: t.ID.Hex(), Number: t.Lease, taken: t} }

// lookForLeases is how often a take without a daemon looks whether a lease has run out.
const lookForLeases = time.Second

// TakeJob takes the first open job that is for the seat or its lists: urgent ones first, and then the oldest.
// No other worker gets it until the lease has run out; zero asks for 15 minutes.
// It waits up to timeout for one, and then returns nil. A negative timeout never ends.
// If ctx ends first, or the job's keys are not as they were pinned, no job is left taken.
func (c *Client) TakeJob(ctx context.Context, lease, timeout time.Duration) (taken *TakenJob, err error) {
	me, err := c.identity("take a job")
	if err != nil {
		return nil, err
	}
	left, poll := timeLeft(timeout), c.newPoll()
	defer poll.end()
	in := op.Take{Attempt: rand.Text(), LeaseMillis: millis(lease)}
	defer func() {
		if taken != nil {
			taken.attempt = in.Attempt
		} else if err != nil && ctx.Err() != nil || errors.Is(err, refusal.PeerKeysChanged) {
			c.undoTake(ctx, in.Attempt)
		}
	}()
	for {
		seen, polling := local.VersionOf(c.home), false
		err := c.use(ctx, func(s session) error {
			s.shareInPassing(ctx)
			polling, in.WaitMillis = s.InProcess(), 0
			if !polling { // in process, a wait would hold the lock
				in.WaitMillis = int(millis(min(left(), shareEvery)))
			}
			answer, err := ask(ctx, s, op.TakeJob, in)
			if err == nil && answer.Job != nil {
				taken, err = s.openJob(ctx, me, answer)
			}
			return err
		})
		if err != nil || taken != nil || left() == 0 {
			return taken, err
		}
		c.link.LetGo()
		if polling {
			if err := poll.awaitChange(ctx, seen, min(left(), lookForLeases)); err != nil {
				return nil, err
			}
		}
	}
}

// openJob takes the office's word for nothing but the seats' keys, and the job's place in its queue.
func (s session) openJob(ctx context.Context, me keys.Identity, answer op.Taken) (*TakenJob, error) {
	job := *answer.Job
	parsed, err := envelope.Parse(answer.Container)
	h := parsed.Header()
	if err != nil || parsed.ID() != job.ID || h.To != roster.JobsInbox || answer.Author == nil || answer.Author.Name != h.From {
		return nil, refusal.BundleInvalid.New("the office sent other bytes than those of job %s", job.ID.Short())
	}
	signer := pins.Offered(*answer.Author)
	signer.InUse = append(signer.InUse, h.FromKey)
	if err := s.client.checkPeer(signer); err != nil {
		return nil, err
	}
	opening, err := s.jobOpeners(ctx, me, h.ToKey, answer.Share)
	if err != nil {
		return nil, err
	}
	jobs := roster.Seat{Name: h.To}
	for _, key := range opening {
		jobs.Sealing = append(jobs.Sealing, key.Public())
	}
	seats := directory{h.From: *answer.Author, h.To: jobs}
	verified, err := parsed.Verify(seats)
	if err != nil {
		return nil, err
	}
	opened, err := verified.Open(seats, opening...)
	if err != nil {
		return nil, err
	}
	header, urgent := h.Unmarked()
	job.From, job.Topic, job.Urgent = header.From, header.Topic, urgent
	taken := &TakenJob{Job: job, Payload: opened.Payload(), KeyRevoked: seats.revoked(h), author: *answer.Author}
	if taken.Enclosures, err = s.jobEnclosures(ctx, opened, job.Cover, seats, opening); err != nil {
		return nil, err
	}
	return taken, nil
}

// jobOpeners returns the keys that may open a job: the one in its share, or with none the seat's own.
func (s session) jobOpeners(
	ctx context.Context, me keys.Identity, id envelope.Hash, share []byte,
) ([]envelope.OpeningKey, error) {
	if share == nil {
		return me.Opening(), nil
	}
	key, known := s.client.jobKeys.get(id)
	if !known {
		secret, err := s.openShare(ctx, me, id, share)
		if err != nil {
			return nil, err
		}
		key = envelope.NewOpeningKey(secret)
		s.client.jobKeys.add(key)
	}
	return []envelope.OpeningKey{key}, nil
}

// RenewJob has a lease last for span from now, or with zero for as long as it was last asked to.
// It is refused as STALE_LEASE once the lease has run out, and as JOB_ENDED if the job was cancelled.
func (c *Client) RenewJob(ctx context.Context, lease Lease, span time.Duration) (postoffice.Job, error) {
	return call(ctx, c, op.RenewJob, op.Renewal{ID: op.ID(lease.Job), Lease: lease.Number, LeaseMillis: millis(span)})
}

// ReportProgress sends the author of a job a word on how it is going, as mail in the job's thread.
func (c *Client) ReportProgress(ctx context.Context, job postoffice.Job, text []byte) error {
	letter, _ := Result{Text: text}.letter(job)
	letter.To = []string{job.From}
	letter.Key = "progress " + job.ID.Hex() + " " + envelope.HashOf(text).Hex() // a repeat says nothing new
	sent, err := c.Send(ctx, letter)
	if err != nil {
		return err
	}
	return sent[0].Err()
}

// Result is how a job ended.
type Result struct {
	Failed bool   // the jobs that come after it then stay blocked
	Text   []byte // for its author; empty says only how it ended
	// Attachments go with the text, as with any mail.
	Attachments []Attachment

	files []attached
}

// letter is the mail that tells a job's author. That of a failure is a warning.
func (r Result) letter(job postoffice.Job) (Letter, postoffice.JobState) {
	l := Letter{Kind: DefaultKind, Topic: job.Topic, Ref: envelope.Ref(job.ID.String()), Payload: r.Text}
	state := postoffice.Done
	if r.Failed {
		l.Kind, state = envelope.Warning, postoffice.Failed
	}
	if len(r.Text) == 0 {
		l.Payload = []byte("Job " + job.ID.Short() + " is " + string(state) + ".")
	}
	return l, state
}

// FinishJob ends a job, and sends the result to its author as mail in the job's thread: both, or neither.
// It is refused as RenewJob is. Calling it again sends nothing twice.
func (c *Client) FinishJob(ctx context.Context, lease Lease, result Result) (finished postoffice.Job, err error) {
	if err := c.mustBeSeat("finish a job"); err != nil {
		return finished, err
	}
	if result.files, err = measure(result.Attachments); err != nil {
		return finished, err
	}
	err = c.use(ctx, func(s session) (err error) {
		finished, err = s.finishJob(ctx, lease, result)
		if lease.taken != nil && errors.Is(err, refusal.KeyRevoked) { // the author has had new keys since
			lease.taken = nil
			finished, err = s.finishJob(ctx, lease, result)
		}
		return err
	})
	return finished, err
}

func (s session) finishJob(ctx context.Context, lease Lease, result Result) (postoffice.Job, error) {
	taken, err := s.jobOf(ctx, lease)
	if err != nil {
		return postoffice.Job{}, err
	}
	letter, state := result.letter(taken.Job)
	in := op.Finish{ID: op.ID(taken.ID.Hex()), Lease: lease.Number, State: state}
	if len(taken.author.Current().Sealing) > 0 {
		sealed, err := s.client.seal(letter, taken.author)
		if err == nil && !taken.State.Ended() {
			err = s.deliverResultFiles(ctx, sealed[0], taken.author, result.files)
		}
		if err != nil {
			return postoffice.Job{}, err
		}
		in.Container = sealed[0].Bytes()
	}
	return ask(ctx, s, op.FinishJob, in)
}

// jobOf returns a lease's job and its author, without the text.
func (s session) jobOf(ctx context.Context, lease Lease) (*TakenJob, error) {
	if lease.taken != nil && lease.taken.ID.Hex() == lease.Job {
		return lease.taken, nil
	}
	job, err := ask(ctx, s, op.GetJob, op.Message{ID: op.ID(lease.Job)})
	if err != nil {
		return nil, err
	}
	author, err := s.seat(ctx, job.From)
	return &TakenJob{Job: job, author: author}, err
}
