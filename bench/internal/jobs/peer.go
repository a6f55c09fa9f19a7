package jobs

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/saipost/saipost/bench/internal/jetstream"
	"github.com/saipost/saipost/bench/internal/measure"
	"github.com/saipost/saipost/bench/internal/rig"
	"github.com/saipost/saipost/envelope"
)

const perSecond = "a second"

// peerWork is how much of the work of Saipost's workers JetStream's do.
type peerWork struct {
	name      string
	do        jetstream.Work
	publishes bool
}

// BesideJetStream compares a small office in files with a work queue that syncs.
func BesideJetStream(ctx context.Context, r *rig.Run) (err error) {
	program, err := jetstream.Build(ctx, r)
	if err != nil {
		return err
	}
	server, err := jetstream.Start(ctx, r, program, true)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.Stop()) }()

	seats := newSealer()
	jobs := make([]jetstream.Message, small(r)+r.Scaled(perTrial))
	for i := range jobs {
		sealed, err := seats.seal(make([]byte, textSize), "")
		if err != nil {
			return err
		}
		jobs[i] = jetstream.Message{ID: sealed.ID().String(), To: "workers", Data: sealed.Bytes()}
	}
	sides := []measure.Side{{
		Name: "Saipost", Unit: perSecond, Trial: func() (float64, error) { return inSmallOffice(ctx, r, files) },
	}}
	for _, work := range []peerWork{
		{"opening the job, and sealing and publishing a result", seats.answer, true},
		{"publishing a result", func(job []byte) ([]byte, error) { return job, nil }, true},
		{"only a fetch and a confirmed ack", func([]byte) ([]byte, error) { return nil, nil }, false},
	} {
		trial := func() (float64, error) { return work.trial(ctx, server, jobs, small(r)) }
		sides = append(sides, measure.Side{Name: "JetStream: " + work.name, Unit: perSecond, Trial: trial})
	}
	rates, err := measure.InTurn(r.Rounds, sides...)
	if err != nil {
		return err
	}
	for _, peer := range rates[1:] {
		work := fmt.Sprintf("Take and finish, %d workers", workers)
		r.Report(measure.Ratio(work, rates[0], peer, measure.Target{AtLeast: 1}))
	}
	return nil
}

// trial has a new queue finish the first jobs, as a small office has, and returns its rate with the rest.
func (w peerWork) trial(
	ctx context.Context, server *jetstream.Server, jobs []jetstream.Message, first int,
) (rate float64, err error) {
	err = server.WithQueue(ctx, workers, func(q *jetstream.Queue) error {
		if _, err := q.Finish(ctx, jobs[:first], w.do); err != nil {
			return err
		}
		rate, err = q.Finish(ctx, jobs[first:], w.do)
		if err != nil {
			return err
		}
		if w.publishes {
			return q.Check(ctx, len(jobs))
		}
		return q.Check(ctx, 0)
	})
	return rate, err
}

// sealer is one seat that writes to itself. An envelope costs the same whoever it is between.
type sealer struct {
	signing envelope.SigningKey
	opening envelope.OpeningKey
	public  envelope.PublicKeys
}

func newSealer() sealer {
	s := sealer{signing: envelope.NewSigningKey(envelope.Secret{1}), opening: envelope.NewOpeningKey(envelope.Secret{2})}
	s.public.Verifying = []envelope.VerifyingKey{s.signing.Public()}
	s.public.Sealing = []envelope.SealingKey{s.opening.Public()}
	return s
}

func (s sealer) Keys(string) envelope.PublicKeys { return s.public }

func (s sealer) seal(text []byte, ref envelope.Ref) (envelope.Parsed, error) {
	header := envelope.Header{
		From: lead, To: lead, Kind: envelope.PersonalMessage, Topic: topic, Created: time.Now(), Ref: ref,
	}
	return envelope.Seal(header, text, s.signing, s.public.Sealing[0])
}

// answer does what the Go client does between a take and a finish.
func (s sealer) answer(job []byte) ([]byte, error) {
	parsed, err := envelope.Parse(job)
	if err != nil {
		return nil, err
	}
	verified, err := parsed.Verify(s)
	if err != nil {
		return nil, err
	}
	opened, err := verified.Open(s, s.opening)
	if err != nil {
		return nil, err
	}
	result, err := s.seal(opened.Payload(), envelope.Ref(parsed.ID().String()))
	return result.Bytes(), err
}
