package ledger

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/recall"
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

// sentence has twelve words of a vocabulary in which a few are common, and one word of its own.
func sentence(random *rand.Zipf, n int) string {
	text := fmt.Sprint("rare", n)
	for range 12 {
		text += fmt.Sprint(" word", random.Uint64())
	}
	return text
}

// viewsOf returns a ledger of this many entries, a third each of memories, decisions and revisions of 100 documents, with all its indexes in their files.
func viewsOf(b *testing.B, entries int, random *rand.Zipf) (r *rig, written int) {
	r = newRig(b)
	for 3*written < entries {
		r.write("bob", func(d *promotion.Draft) {
			for end := written + 334; written < end; written++ {
				remember(d, sentence(random, written))
				decide(d, sentence(random, -written-1), "")
				revise(d, fmt.Sprint(written%100, ".md"), int64(written/100), sentence(random, written))
			}
		})
	}
	must[recall.Result](b)(r.Recall("main", "bob", recall.Query{}, now))
	testrig.Must(b, r.Close())
	r.Ledger = In(r.fs, r.dir, r.log)
	must[recall.Result](b)(r.Recall("main", "bob", recall.Query{}, now))
	return r, written
}

// BenchmarkViews times one synced write through the whole gate, or one recall. A ledger is replaced
// once it has doubled, so only the large one pays for writing its indexes: use -benchtime 10000x.
func BenchmarkViews(b *testing.B) {
	random := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.1, 1, 20_000)
	find := func(r *rig, n int) {
		if len(must[recall.Result](b)(r.Recall("main", "bob", recall.Query{Text: fmt.Sprint("rare", n)}, now)).Items) != 1 {
			b.Fatal("it was not found")
		}
	}
	for _, work := range []struct {
		name  string
		write func(d *promotion.Draft, n int)
		read  func(r *rig, n int)
	}{
		{"decide", func(d *promotion.Draft, n int) { decide(d, sentence(random, n), "") }, nil},
		{"document", func(d *promotion.Draft, n int) {
			revise(d, fmt.Sprint(n%100, ".md"), int64(n/100), sentence(random, n))
		}, nil},
		{"remember", func(d *promotion.Draft, n int) { remember(d, sentence(random, n)) }, nil},
		{"remember-then-recall", func(d *promotion.Draft, n int) { remember(d, sentence(random, n)) }, find},
		{"recall", nil, func(r *rig, n int) { find(r, rand.IntN(n)) }},
	} {
		for _, entries := range []int{1_000, 100_000} {
			b.Run(fmt.Sprint(work.name, "/entries=", entries), func(b *testing.B) {
				b.StopTimer()
				var r *rig
				for i, n := 0, 0; i < b.N && b.N > 1; i++ {
					if i == 0 || work.write != nil && i%entries == 0 {
						r, n = viewsOf(b, entries, random)
					}
					if work.write != nil {
						d := draft("carol", "main")
						work.write(d, n)
						submission := must[promotion.Submission](b)(d.Submission())
						b.StartTimer()
						must[[]Written](b)(r.submit(submission, nil))
					}
					if b.StartTimer(); work.read != nil {
						work.read(r, n)
					}
					if b.StopTimer(); work.write != nil {
						n++
					}
				}
			})
		}
	}
}
