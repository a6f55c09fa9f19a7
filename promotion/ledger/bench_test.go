package ledger

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/promotion"
)

func (r *rig) addClaim(d *promotion.Draft, text string) string {
	log := exhibit("the log of " + text)
	record := r.record(sailang.Fields{Claim: text}, log)
	d.Claim(record, "a reason", promotion.Filing{}, []promotion.Exhibit{log})
	return record.ID().String()
}

// ledgerOf returns a ledger of about this many entries, three to a claim, with all of its index in its file.
func ledgerOf(b *testing.B, entries int) (r *rig, claims []string) {
	r = newRig(b)
	for 3*len(claims) < entries {
		r.write("bob", func(d *promotion.Draft) {
			for range 334 {
				claims = append(claims, r.addClaim(d, fmt.Sprint("claim ", len(claims))))
			}
		})
	}
	testrig.Must(b, r.Close())
	r.Ledger = In(r.fs, r.dir, r.log)
	must[Head](b)(r.Head(0))
	return r, claims
}

// BenchmarkAppend times one synced commit of a claim, its evidence and their link, through the whole gate.
// A ledger is replaced once it has doubled, so only the large one pays for writing its index: use -benchtime 6000x.
func BenchmarkAppend(b *testing.B) {
	for _, entries := range []int{1_000, 100_000} {
		b.Run(fmt.Sprint("entries=", entries), func(b *testing.B) {
			b.StopTimer()
			var r *rig
			for i := 0; i < b.N && b.N > 1; i++ {
				if i%(entries/3) == 0 {
					r, _ = ledgerOf(b, entries)
				}
				d := draft("carol", "main")
				r.addClaim(d, fmt.Sprint("another ", i))
				submission := must[promotion.Submission](b)(d.Submission())
				b.StartTimer()
				must[[]Written](b)(r.submit(submission, nil))
				b.StopTimer()
			}
		})
	}
}

// BenchmarkWhy times v5, with its explanation, for claims drawn from the whole log.
func BenchmarkWhy(b *testing.B) {
	for _, entries := range []int{1_000, 100_000} {
		r, claims := ledgerOf(b, entries)
		b.Run(fmt.Sprint("entries=", entries), func(b *testing.B) {
			for b.Loop() {
				must[Why](b)(r.Why("main", claims[rand.IntN(len(claims))], "v5"))
			}
		})
	}
}
