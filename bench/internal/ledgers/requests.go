package ledgers

import (
	"context"
	"fmt"
	"math/rand/v2"

	"github.com/saipost/saipost/bench/internal/measure"
	"github.com/saipost/saipost/bench/internal/rig"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/ledger"
	"github.com/saipost/saipost/promotion/recall"
)

// defaultLimit is how many items a recall returns.
const defaultLimit = 10

// measureRequests takes them one at a time. A trial is a mean, so that it has its share of slow ones.
func measureRequests(ctx context.Context, r *rig.Run, small, large *office) error {
	each := func(request func(*office, context.Context) error) func(*office, int) (float64, error) {
		return func(o *office, count int) (float64, error) {
			return mean(count, func(int) error { return request(o, ctx) })
		}
	}
	for _, work := range []struct {
		name  string
		count int
		trial func(o *office, count int) (float64, error)
	}{
		{"`why`", 100, each((*office).why)},
		{"A receipt", 100, each((*office).receipt)},
		{"`recall` of a rare word", 100, each((*office).recallRare)},
		{"`recall` of a word that 1% of the items have", 1, each((*office).recallMiddling)},
		{"`recall` of four words, common ones among them", 2, each((*office).recallOrdinary)},
		{"Appending a claim with its evidence and link", 100, func(o *office, count int) (float64, error) { return o.appendClaims(ctx, count) }},
	} {
		side := func(o *office) measure.Side {
			o.asking = newWriter() // so that both are asked the same
			return measure.Side{Name: o.name, Unit: "ms", Trial: func() (float64, error) { return work.trial(o, r.Scaled(work.count)) }}
		}
		series, err := measure.InTurn(r.Rounds, side(large), side(small))
		if err != nil {
			return fmt.Errorf("%s: %w", work.name, err)
		}
		r.Report(measure.Ratio(work.name+", "+large.name, series[0], series[1], measure.Target{AtMost: 2}))
	}
	return nil
}

func mean(count int, do func(i int) error) (milliseconds float64, err error) {
	rate, err := measure.Rate(count, 1, func(_, i int) error { return do(i) })
	return 1000 / rate, err
}

func (o *office) reader() client.Ledger { return o.authors[0].Ledger("") }

func (o *office) anyClaim() string { return o.claims[rand.IntN(len(o.claims))].String() }

func (o *office) why(ctx context.Context) error {
	claim := o.anyClaim()
	why, err := o.reader().Why(ctx, claim, "")
	if err == nil && (why.Claim != claim || why.Standing == nil || len(why.Edges) != 1) {
		err = fmt.Errorf("the answer is not the standing of %s", claim)
	}
	return err
}

func (o *office) receipt(ctx context.Context) error {
	text, err := o.reader().Receipt(ctx, o.anyClaim(), "")
	if err != nil {
		return err
	}
	_, err = ledger.CheckReceipt(text, o.key, nil)
	return err
}

func (o *office) recall(ctx context.Context, text string, least, most int) error {
	result, err := o.reader().Recall(ctx, recall.Query{Text: text})
	if err == nil && (len(result.Items) < least || len(result.Items) > most) {
		err = fmt.Errorf("%q found %d items, not %d to %d", text, len(result.Items), least, most)
	}
	return err
}

func (o *office) recallRare(ctx context.Context) error {
	return o.recall(ctx, ownWord(rand.IntN(o.items)), 1, 1)
}

// recallMiddling is the worst case: the large ledger has a whole budget of candidates, and the small one few.
func (o *office) recallMiddling(ctx context.Context) error {
	return o.recall(ctx, word(100), 1, defaultLimit)
}

func (o *office) recallOrdinary(ctx context.Context) error {
	return o.recall(ctx, o.asking.question(), defaultLimit, defaultLimit)
}

// appendClaims times synced commits, which were signed beforehand.
func (o *office) appendClaims(ctx context.Context, count int) (milliseconds float64, err error) {
	a, submissions := o.authors[0], make([]promotion.Submission, count)
	for i := 0; i < count && err == nil; i++ {
		d := o.draft(a)
		if err = o.claim(d); err == nil {
			submissions[i], err = d.Submission()
		}
	}
	if err != nil {
		return 0, err
	}
	return mean(count, func(i int) error { return o.submit(ctx, a, submissions[i]) })
}
