package mail

import (
	"context"
	"errors"
	"runtime"

	"github.com/saipost/saipost/bench/internal/jetstream"
	"github.com/saipost/saipost/bench/internal/measure"
	"github.com/saipost/saipost/bench/internal/rig"
	"github.com/saipost/saipost/envelope"
)

const (
	// warmUp is mail that goes before a trial, on every side.
	warmUp = 4000
	// perTrial spans several writes of the index.
	perTrial = 50_000
	// perSyncedTrial is for the peer that syncs each message, which would take minutes over perTrial.
	perSyncedTrial = 10_000

	perSecond = "a second"
)

// Throughput compares delivery with JetStream and with bare verification.
func Throughput(ctx context.Context, r *rig.Run) (err error) {
	w := newWorld(inboxes)
	letters, err := w.seal(r.Scaled(warmUp)+r.Scaled(perTrial), "")
	if err != nil {
		return err
	}
	program, err := jetstream.Build(ctx, r)
	if err != nil {
		return err
	}
	syncing, err := jetstream.Start(ctx, r, program, true)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, syncing.Stop()) }()
	hasty, err := jetstream.Start(ctx, r, program, false)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, hasty.Stop()) }()

	warm, messages := r.Scaled(warmUp), make([]jetstream.Message, len(letters))
	for i, letter := range letters {
		messages[i] = jetstream.Message{ID: envelope.HashOf(letter).String(), To: w.readers[w.readerOf(i)].name, Data: letter}
	}
	ours := func(how load) measure.Side {
		return measure.Side{Name: "Saipost", Unit: perSecond, Trial: func() (float64, error) {
			return w.inNewOffice(ctx, r, letters[:warm], func(o *office) (float64, error) { return o.deliver(ctx, letters[warm:], how) })
		}}
	}
	single, err := measure.InTurn(r.Rounds, ours(oneARequest), measure.Side{Name: "JetStream, syncing each", Unit: perSecond, Trial: func() (float64, error) {
		return syncing.Trial(ctx, messages[:warm], messages[warm:][:r.Scaled(perSyncedTrial)], oneARequest.inFlight())
	}})
	if err != nil {
		return err
	}
	r.Report(measure.Ratio("Delivery, one envelope a request, 64 in flight", single[0], single[1], measure.Target{AtLeast: 3}))

	signatures := w.signatures(letters[0])
	batched, err := measure.InTurn(r.Rounds, ours(inBatches), measure.Side{Name: "JetStream, not syncing", Unit: perSecond, Trial: func() (float64, error) {
		return hasty.Trial(ctx, messages[:warm], messages[warm:], inBatches.inFlight())
	}}, measure.Side{Name: "`ed25519.Verify` on all cores", Unit: perSecond, Trial: func() (float64, error) {
		return measure.Rate(r.Scaled(perTrial), runtime.GOMAXPROCS(0), func(_, i int) error { return signatures[i%senders].verify() })
	}})
	if err != nil {
		return err
	}
	r.Report(measure.Ratio("Delivery in batches, 256 in flight", batched[0], batched[1], measure.Target{AtLeast: 0.6}))
	r.Report(measure.Ratio("Delivery in batches, 256 in flight", batched[0], batched[2], measure.Target{AtLeast: 1}))
	return nil
}
