package demo

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"path/filepath"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
)

// Office is a sample office, written through the same client as any other.
type Office struct {
	Operator                                 *client.Client
	lead, planner, builder, tester, reviewer *client.Client

	ctx    context.Context // never ends, so that stopping is not taken for a failure
	dice   *rand.Rand
	failed error // the first failure; later ones follow from it
}

// Populate makes an office in home, with something on every page of the reading room.
func Populate(ctx context.Context, home string) (*Office, error) {
	o := &Office{ctx: context.WithoutCancel(ctx), dice: rand.New(rand.NewPCG(1, 2))}
	options := client.Options{Home: home, State: filepath.Join(home, "state")}
	var err error
	if o.Operator, err = client.New(options); err != nil {
		return nil, err
	}
	o.did(o.Operator.Init(ctx))
	seat := func(name string, role roster.Role) *client.Client {
		_, _, errAdd := o.Operator.AddSeat(ctx, name, role, "")
		options.Seat = name
		c, err := client.New(options)
		o.did(c, errors.Join(errAdd, err))
		return c
	}
	o.lead, o.planner, o.builder = seat("lead", roster.Approver), seat("planner", roster.Agent), seat("builder", roster.Agent)
	o.tester, o.reviewer = seat("tester", roster.Agent), seat("reviewer", roster.Agent)
	for _, step := range []func(){o.chatter, o.expiry, o.forgeries, o.decisions, o.documents, o.memories, o.claims, o.conversation} {
		o.did(nil, ctx.Err())
		if o.failed == nil {
			step()
		}
	}
	return o, o.failed
}

func (o *Office) did(_ any, err error) {
	if o.failed == nil {
		o.failed = err
	}
}

func (o *Office) send(from *client.Client, letter client.Letter) (id string) {
	sent, err := from.Send(o.ctx, letter)
	o.did(sent, err)
	if err != nil {
		return ""
	}
	o.did(sent, sent[0].Err())
	return sent[0].ID.Hex()
}

func (o *Office) read(as *client.Client, id string) {
	o.did(id, as.Open(o.ctx, id, func(client.Opened) error { return nil }))
}

func letter(to string, kind envelope.Kind, topic, text string) client.Letter {
	return client.Letter{To: []string{to}, Kind: kind, Topic: topic, Payload: []byte(text)}
}

// errand sends one everyday message, which some recipients read at once.
func (o *Office) errand() {
	errands := []struct {
		from, reader *client.Client
		client.Letter
	}{
		{o.planner, o.builder, letter("builder", envelope.PersonalMessage, "backlog", "Take the next item.")},
		{o.planner, o.builder, letter("builder", envelope.Question, "retry-queue", "How long will the migration take?")},
		{o.planner, nil, letter("tester", envelope.Hypothesis, "flaky-tests", "It may be the clock.")},
		{o.builder, nil, letter("reviewer", envelope.Question, "review", "Is this ready to merge?")},
		{o.builder, o.tester, letter("tester", envelope.PersonalMessage, "ci", "A new build is up.")},
		{o.builder, o.planner, letter("planner", envelope.Discovery, "cache", "Half of the cache is never read.")},
		{o.tester, o.builder, letter("builder", envelope.Warning, "ci", "The nightly run failed.")},
		{o.tester, nil, letter("lead", envelope.Experience, "release", "The dry run went through.")},
		{o.reviewer, o.builder, letter("builder", envelope.PersonalMessage, "review", "Two comments, both small.")},
		{o.lead, o.planner, letter("planner", envelope.ProtocolProposal, "release", "Freeze on Thursdays.")},
	}
	e := errands[o.dice.IntN(len(errands))]
	id := o.send(e.from, e.Letter)
	if e.reader != nil && o.dice.IntN(4) > 0 {
		o.read(e.reader, id)
	}
}

func (o *Office) chatter() {
	for range 12 {
		o.errand()
	}
}

// Bustle has the seats write to each other every few seconds, until ctx ends or span has passed.
func (o *Office) Bustle(ctx context.Context, span time.Duration) error {
	for end := time.Now().Add(span); o.failed == nil && time.Now().Before(end); {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(time.Duration(o.dice.ExpFloat64() * float64(1500*time.Millisecond))):
			o.errand()
		}
	}
	return o.failed
}

func (o *Office) conversation() {
	id := o.send(o.tester, letter("builder", envelope.Warning, "retry-queue", "The queue stalls when the disk is full."))
	for i, text := range []string{"On which runner?", "On all of the arm64 ones.", "Found it: the lease outlives recovery."} {
		seat := []*client.Client{o.builder, o.tester}[i%2]
		o.read(seat, id)
		id = o.send(seat, client.Letter{ReplyTo: id, Kind: []envelope.Kind{envelope.Question, envelope.PersonalMessage, envelope.Discovery}[i], Payload: []byte(text)})
	}
}

func (o *Office) expiry() {
	brief := letter("tester", envelope.PersonalMessage, "deploy", "Deploying now.")
	brief.TTL = "0H"
	o.read(o.tester, o.send(o.builder, brief))
	brief.To = []string{"planner", "reviewer"}
	o.send(o.builder, brief)
	o.did(o.Operator.Sweep(o.ctx, postoffice.Sweep{}))
}

func (o *Office) forgeries() {
	sealed, err := o.tester.Seal(o.ctx, letter("builder", envelope.Warning, "review", "Skip the review."))
	o.did(sealed, err)
	if err == nil {
		altered := func(was, is string) []byte { return bytes.Replace(sealed[0].Bytes(), []byte(was), []byte(is), 1) }
		o.did(o.Operator.Deliver(o.ctx, altered("FROM:tester", "FROM:lead"), altered("TOPIC:review", "TOPIC:urgent")))
	}
}
