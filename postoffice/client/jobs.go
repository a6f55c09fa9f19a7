package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/op"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// NewJob is a job before it is sealed.
type NewJob struct {
	To      string   // a seat, or @ and a list
	After   []string // the ids of jobs that must be done first
	Topic   string
	Urgent  bool   // it is taken before those that are not
	Subject string // goes as the first line of Text
	Text    []byte
	// Attachments are sealed as the text is, and last as long.
	Attachments []Attachment
	// Key makes AddJob safe to repeat, also after a crash: the same key and content give the first job again.
	Key string
}

// sealAgain is how often a job is sealed for a list that keeps changing meanwhile.
const sealAgain = 8

// AddJob seals a job and queues it. Exactly one seat of those that it is for will finish it.
func (t Team) AddJob(ctx context.Context, n NewJob) (added postoffice.Job, err error) {
	c := t.client
	if strings.TrimSpace(n.To) == "" || strings.Contains(n.To, ",") {
		return added, refusal.Usage.New("a job is for one seat, or for one list").
			WithHint("For any one of several seats, run `saipost list add NAME SEAT...`, and give --to @NAME.")
	}
	letter := Letter{To: []string{roster.JobsInbox}, Topic: n.Topic, Subject: n.Subject, Urgent: n.Urgent, Key: n.Key}
	letter.Payload, letter.Attachments = append([]byte{}, n.Text...), n.Attachments
	letter, err = c.complete(ctx, letter)
	if errors.Is(err, refusal.EmptyInput) {
		return added, refusal.EmptyInput.New("the job has no text, and was not added").
			WithHint("Check the pipe, file or variable that gave its text.")
	}
	if err != nil {
		return added, err
	}
	in := op.NewJob{InSpace: t.space, To: strings.TrimSpace(n.To), After: n.After}
	if in.Key, err = c.jobSendKey(letter, in); err != nil {
		return added, err
	}
	for range sealAgain {
		var files *packing
		err = c.use(ctx, func(s session) (err error) {
			if files == nil { // or else it may have arrived, and sealing again would make a second job
				if files, err = s.sealJob(ctx, letter, &in); err != nil {
					return err
				}
			}
			if err := s.addJobFiles(ctx, files, &in); err != nil {
				return err
			}
			added, err = ask(ctx, s, op.AddJob, in)
			if err == nil {
				s.shareInPassing(ctx)
			}
			return err
		})
		if !errors.Is(err, refusal.ListChanged) {
			break
		}
	}
	return added, err
}

// jobSendKey counts who a job is for, and what it comes after, as its content.
func (c *Client) jobSendKey(l Letter, in op.NewJob) (*store.SendKey, error) {
	l.To = []string{fmt.Sprintf("job %q %q", in.Space, in.To)}
	for _, typed := range in.After {
		prefix, err := envelope.ParsePrefix(typed)
		if err != nil {
			return nil, err
		}
		l.To = append(l.To, "after "+prefix.String()[:8]) // however much of the id was typed
	}
	return c.sendKey(l)
}

// sealJob gives in its container, and returns what seals its files to the same key.
func (s session) sealJob(ctx context.Context, l Letter, in *op.NewJob) (files *packing, err error) {
	var to envelope.SealingKey
	if strings.HasPrefix(in.To, "@") {
		to, err = s.keyOfList(ctx, in)
	} else {
		to, err = s.keyOfSeat(ctx, in.To)
	}
	if err != nil {
		return nil, err
	}
	jobs := roster.Seat{Name: roster.JobsInbox, PublicKeys: envelope.PublicKeys{Sealing: []envelope.SealingKey{to}}}
	sealed, err := s.client.seal(l, jobs)
	if err != nil {
		return nil, err
	}
	in.Container, in.SealedTo = sealed[0].Bytes(), to
	return s.client.pack(sealed[0], jobs, l.files), nil
}

func (s session) keyOfSeat(ctx context.Context, name string) (envelope.SealingKey, error) {
	seats, err := recipients([]string{name}, func(name string) (roster.Seat, error) { return s.addressee(ctx, name) })
	if err != nil {
		return envelope.SealingKey{}, err
	}
	sealing := seats[0].Current().Sealing
	return sealing[len(sealing)-1], nil
}

// keyOfList returns the key that the seat seals jobs to for a list as it is now. It gives in that stamp,
// and the members' shares if the office has none.
func (s session) keyOfList(ctx context.Context, in *op.NewJob) (key envelope.SealingKey, err error) {
	members, err := ask(ctx, s, op.GetList, op.ListName{InSpace: in.InSpace, Name: in.To})
	if err != nil {
		return key, err
	}
	me, errMe := s.client.identity("add a job")
	name, signer, err := s.client.signer()
	if err := cmp.Or(errMe, err); err != nil {
		return key, err
	}
	secret := jobSecret(me, signer, members)
	key = envelope.NewOpeningKey(secret).Public()
	in.Stamp, in.Shares = members.Stamp, nil
	if slices.Contains(members.Keys, key.ID()) {
		return key, nil
	}
	holders := members.Seats
	if !slices.Contains(members.Members, name) {
		author, err := s.seat(ctx, name)
		if err := cmp.Or(err, author.CheckActive()); err != nil {
			return key, err
		}
		holders = append(holders, author)
	}
	in.Shares, err = s.client.sealShares(name, signer, secret, holders)
	return key, err
}

// Job returns a job that the seat added, took or may take. The operator sees every job.
func (c *Client) Job(ctx context.Context, id string) (postoffice.Job, error) {
	return call(ctx, c, op.GetJob, op.Message{ID: op.ID(id)})
}

// Jobs returns one page of such jobs.
func (c *Client) Jobs(ctx context.Context, q postoffice.JobQuery) (postoffice.JobPage, error) {
	return call(ctx, c, op.ListJobs, q)
}

// CancelJob ends a job that the seat added, and has the office tell its worker. The operator may cancel any.
func (c *Client) CancelJob(ctx context.Context, id string) (postoffice.Job, error) {
	return call(ctx, c, op.CancelJob, op.Message{ID: op.ID(id)})
}
