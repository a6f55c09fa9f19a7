package ledger

import (
	"fmt"
	"math/rand/v2"
	"os"
	"testing"
	"time"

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

// viewsOf returns a closed ledger of this many entries, a third each of memories, decisions and revisions of 100 documents, with all its indexes in their files.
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
	return r, written
}

// copied opens a copy of a ledger that is closed.
func (r *rig) copied(b *testing.B) *rig {
	c := &rig{Ledger: In(r.fs, b.TempDir(), r.log), t: b, statements: r.statements, roster: r.roster}
	testrig.Must(b, os.CopyFS(c.dir, os.DirFS(r.dir)))
	b.Cleanup(func() { _ = c.Close() })
	c.write("bob", func(d *promotion.Draft) { remember(d, "the first write syncs the copy") })
	must[recall.Result](b)(c.Recall("main", "bob", recall.Query{}, now))
	return c
}

// BenchmarkViews times one synced write through the whole gate, or one recall, at 1,000 and at 100,000 entries. The
// small ledger is replaced once it has doubled, so only the large one pays for writing its indexes: use -benchtime 8000x.
func BenchmarkViews(b *testing.B) {
	random := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.1, 1, 20_000)
	find := func(r *rig, n int) {
		if len(must[recall.Result](b)(r.Recall("main", "bob", recall.Query{Text: fmt.Sprint("rare", n)}, now)).Items) != 1 {
			b.Fatal("it was not found")
		}
	}
	works := []struct {
		name  string
		write func(d *promotion.Draft, n int)
		read  func(r *rig, n int)
	}{
		{"decide", func(d *promotion.Draft, n int) { decide(d, sentence(random, n), "") }, nil},
		{"document", func(d *promotion.Draft, n int) {
			revise(d, fmt.Sprint(n%100, ".md"), int64(n/100), sentence(random, n))
		}, nil},
		{"remember-then-recall", func(d *promotion.Draft, n int) { remember(d, sentence(random, n)) }, find},
		{"recall", nil, func(r *rig, n int) { find(r, rand.IntN(n)) }},
		{"recall-common", nil, func(r *rig, _ int) {
			must[recall.Result](b)(r.Recall("main", "bob", recall.Query{Text: "word1 word70"}, now))
		}},
	}
	small, inSmall := viewsOf(b, 1_000, random)
	large, inLarge := viewsOf(b, 100_000, random)
	for _, work := range works {
		b.Run(work.name, func(b *testing.B) {
			sides := []struct {
				r    *rig
				n    int
				took time.Duration
			}{{}, {r: large.copied(b), n: inLarge}}
			for i := range 2 * b.N { // the sides take turns, so that a busy machine slows both
				side := &sides[i/100%2]
				if i%2_000 == 0 {
					sides[0].r, sides[0].n = small.copied(b), inSmall
				}
				start := time.Now()
				if work.write != nil {
					d := draft("carol", "main")
					work.write(d, side.n)
					submission := must[promotion.Submission](b)(d.Submission())
					start = time.Now()
					must[[]Written](b)(side.r.submit(submission, nil))
				}
				if work.read != nil {
					work.read(side.r, side.n)
				}
				if side.took += time.Since(start); work.write != nil {
					side.n++
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(sides[0].took.Microseconds())/float64(b.N), "µs/small")
			b.ReportMetric(float64(sides[1].took.Microseconds())/float64(b.N), "µs/large")
		})
	}
}
