package ledger

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/internal/testrig/pgrig"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/decision"
	"github.com/saipost/saipost/promotion/document"
	"github.com/saipost/saipost/promotion/internal/repeats"
	"github.com/saipost/saipost/promotion/recall"
	"github.com/saipost/saipost/promotion/standing"
)

type act = func(*promotion.Draft)

func onBothStores(t *testing.T, test func(*testing.T, *rig)) {
	t.Run("files", func(t *testing.T) { test(t, newRig(t)) })
	t.Run("postgres", func(t *testing.T) { test(t, newRig(t).elsewhere(pgrig.Shared(t).Empty(t), "")) })
}

// enter writes as a seat, and returns what became of the claim, decision, memory or change.
func (r *rig) enter(seat string, write act) Written {
	r.t.Helper()
	d := draft(seat, "main")
	write(d)
	for _, w := range must[[]Written](r.t)(r.submit(d.Submission())) {
		if w.Type != "link" && w.Type != string(promotion.Evidence) {
			return w
		}
	}
	panic("no record")
}

func (r *rig) claimOf(f sailang.Fields, filing promotion.Filing, logs ...string) act {
	return func(d *promotion.Draft) {
		var evidence []promotion.Exhibit
		for _, log := range logs {
			evidence = append(evidence, exhibit(log))
		}
		r.passed += time.Second
		f := f
		f.Created = now.Add(r.passed)
		d.Claim(r.record(f, evidence...), fmt.Sprint("at ", r.passed), filing, evidence)
	}
}

func memoryOf(m promotion.Remembered, prose promotion.Prose, logs ...string) act {
	return func(d *promotion.Draft) {
		id := d.Record(promotion.Record{Class: promotion.Memory, Memory: &m}, &prose, "")
		for _, log := range logs {
			relate(d, d.Evidence(exhibit(log), promotion.Filing{}, "").Name, standing.Supports, id.String())
		}
	}
}

func said(text string, logs ...string) act {
	return memoryOf(promotion.Remembered{Class: recall.Episodic}, promotion.Prose{Text: text}, logs...)
}

func decided(text string) act { return func(d *promotion.Draft) { decide(d, text, "") } }

func changed(name string, base int64, text string) act {
	return func(d *promotion.Draft) { revise(d, name, base, text) }
}

func (r *rig) protect(name string, base int64, protected bool) {
	r.write("", func(d *promotion.Draft) {
		d.Record(promotion.Record{Class: promotion.Rule, Name: name, Base: base, Rule: &document.Rule{Protected: protected}}, nil, "")
	})
}

func (r *rig) isRepeat(what string, got, first Written) {
	r.t.Helper()
	if got.Added || got.Entry != first.Entry {
		r.t.Errorf("%s: got %+v, want the entry %s again", what, got, first.Entry.Short())
	}
}

func TestTheSameRecordGetsTheFirstID(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *rig) {
		r.protect("A.md", 0, true)
		stalls, general := sailang.Fields{Claim: "it stalls"}, promotion.Filing{}
		semantic := promotion.Remembered{Class: recall.Semantic}
		near := memoryOf(semantic, promotion.Prose{Text: "near", Vector: []float32{1, 0}})
		foreclose := func(d *promotion.Draft) {
			event := decision.Event{Type: decision.Foreclosure, Birth: decision.Asserted}
			d.Record(promotion.Record{Class: promotion.Decision, Event: &event}, &promotion.Prose{Text: "retry"}, "")
		}
		for _, c := range []struct {
			first        act
			same, differ []act
		}{{
			r.claimOf(stalls, general, "a", "b"),
			[]act{r.claimOf(stalls, general, "a", "b"), r.claimOf(stalls, general, "b", "a")},
			[]act{
				r.claimOf(stalls, general, "a"), r.claimOf(stalls, promotion.Filing{Scope: "arm64"}, "a", "b"),
				r.claimOf(sailang.Fields{Claim: "it stalls", Subject: "queue"}, general, "a", "b"),
			},
		}, {
			said("the disk\nfilled", "a"),
			[]act{said("the disk\nfilled", "a"), said("the disk\r\nfilled\n")},
			[]act{said("the disk\nfilled", "c"), memoryOf(semantic, promotion.Prose{Text: "the disk\nfilled"})},
		}, {
			near,
			[]act{near, memoryOf(semantic, promotion.Prose{Text: "near"})},
			[]act{memoryOf(semantic, promotion.Prose{Text: "near", Vector: []float32{0, 1}})},
		}, {
			decided("retry"), []act{decided("retry")}, []act{foreclose, decided("Retry twice")},
		}, {
			changed("A.md", 0, "one\n"), []act{changed("a.md", 0, "one\n")}, []act{changed("A.md", 0, "one")},
		}} {
			first := r.enter("bob", c.first)
			before := r.checkpoint()
			for i, again := range c.same {
				r.isRepeat(fmt.Sprint(first.Type, i), r.enter("bob", again), first)
			}
			testrig.Equal(t, "the log after repeats of a "+first.Type, r.checkpoint(), before)
			for i, other := range c.differ {
				testrig.Equal(t, fmt.Sprint("another ", first.Type, i, " is added"), r.enter("bob", other).Added, true)
			}
			testrig.Equal(t, "another seat's "+first.Type+" is added", r.enter("carol", c.first).Added, true)
			r.rebuild()
			r.isRepeat(first.Type+" with new indexes", r.enter("bob", c.first), first)
		}
		r.intact()
	})
}

func TestWhatHasEndedIsNotRepeated(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *rig) {
		r.protect("*", 0, true)
		claimed := func(text string) act { return r.claimOf(sailang.Fields{Claim: text}, promotion.Filing{}, text) }
		proposed := func(text string) act { return changed("A.md", 0, text) }
		remembered := func(text string) act { return said(text) }
		by := func(a promotion.Act) func(Written) {
			return func(w Written) { r.write("bob", verdict(a, w.Entry)) }
		}
		superseded := func(w Written) {
			r.write("bob", func(d *promotion.Draft) {
				relate(d, decide(d, "after "+w.Entry.Short(), "").String(), standing.Supersedes, w.Entry.String())
			})
		}
		updated := func(w Written) {
			memory := &promotion.Remembered{Class: recall.Episodic}
			update := r.write("bob", func(d *promotion.Draft) {
				next := promotion.Record{Class: promotion.Memory, Name: w.Entry.String(), Base: 1, Memory: memory}
				d.Record(next, &promotion.Prose{Text: "new words"}, "")
			})
			r.isRepeat("its new words", r.enter("bob", said("new words")), update)
		}
		for i, c := range []struct {
			write func(string) act
			end   func(Written)
		}{
			{claimed, by(promotion.Withdraw)}, {claimed, by(promotion.Expire)},
			{remembered, by(promotion.Reject)}, {remembered, by(promotion.Withdraw)}, {remembered, by(promotion.Expire)},
			{remembered, superseded}, {remembered, updated},
			{decided, by(promotion.Reject)}, {decided, superseded}, {proposed, by(promotion.Reject)},
		} {
			write := c.write(fmt.Sprint("text ", i))
			c.end(r.enter("bob", write))
			second := r.enter("bob", write)
			testrig.Equal(t, fmt.Sprint(second.Type, i, " is added anew"), second.Added, true)
			r.isRepeat(fmt.Sprint("the third ", i), r.enter("bob", write), second)
		}

		held := r.enter("bob", said("planted"))
		r.write("carol", verdict(promotion.Hold, held.Entry))
		r.isRepeat("what is held", r.enter("bob", said("planted")), held)

		old := r.enter("bob", said("ended in the same write"))
		anew := r.enter("bob", func(d *promotion.Draft) {
			said("ended in the same write")(d)
			verdict(promotion.Reject, old.Entry)(d)
		})
		testrig.Equal(t, "what takes the place of its twin is added", anew.Added, true)

		r.enter("bob", changed("B.md", 0, "waits"))
		r.protect("*", 1, false)
		r.enter("bob", changed("B.md", 0, "waits"))
		applied := must[document.Document](t)(r.Document("main", "B.md", 0))
		testrig.Equal(t, "once it needs no approval", applied.Text, "waits")
	})
}

func TestARepeatFollowsTheClock(t *testing.T) {
	r := newRig(t)
	lasting := func(span time.Duration) act {
		return memoryOf(promotion.Remembered{Class: recall.Semantic, Expires: now.Add(r.passed + span)}, promotion.Prose{Text: "v4"})
	}
	first := r.enter("bob", lasting(10*time.Hour))
	r.passed = 30 * time.Minute
	r.isRepeat("the same span, soon after", r.enter("bob", lasting(10*time.Hour)), first)
	testrig.Equal(t, "a longer span is added", r.enter("bob", lasting(10*time.Hour+20*time.Minute)).Added, true)
	testrig.Equal(t, "a shorter span is added", r.enter("bob", lasting(time.Hour)).Added, true)
	r.passed = 5 * time.Hour
	testrig.Equal(t, "the same span, much later, is added", r.enter("bob", lasting(10*time.Hour)).Added, true)

	r.enter("bob", said("fades"))
	r.passed += 48 * time.Hour
	office, d := r.office(), draft("bob", "main")
	office.MemoryMaxAge = 24 * time.Hour
	said("fades")(d)
	screened := must[promotion.Screened](t)(promotion.Screen(must[promotion.Submission](t)(d.Submission())))
	written := must[[]Written](t)(r.Commit(t.Context(), office, screened))
	testrig.Equal(t, "what has decayed is added", written[0].Added, true)
}

func TestAConflictIsQueuedOnce(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *rig) {
		r.write("alice", changed("A.md", 0, "hers"))
		_, first := r.try("bob", changed("A.md", 0, "his"))
		_, again := r.try("bob", changed("A.md", 0, "his"))
		open := must[Listing[document.Change]](t)(r.OpenChanges("main", 0, 0)).Items
		testrig.Equal(t, "conflicts", len(open), 1)
		testrig.Equal(t, "both are refused", errors.Is(first, refusal.StaleWrite) && errors.Is(again, refusal.StaleWrite), true)
		names := strings.Contains(again.Error(), "already queued as the conflict "+open[0].Entry.Short())
		testrig.Equal(t, again.Error(), names, true)
	})
}

func TestTheSameMailPromotedTwiceIsOneClaim(t *testing.T) {
	r := newRig(t)
	promote := func(after time.Duration) act {
		record := r.record(sailang.Fields{Claim: "it stalls", Created: now.Add(after)}, exhibit("log"))
		return func(d *promotion.Draft) {
			d.Promote(r.mail(d.Seat, record.Bytes()), "a reason", promotion.Filing{}, nil)
		}
	}
	first := r.enter("bob", promote(0))
	r.isRepeat("sent again", r.enter("bob", promote(time.Minute)), first)
	r.enter("carol", promote(time.Hour))
	testrig.Equal(t, "joining a record that is there", r.enter("bob", promote(time.Hour)).Added, true)

	withBytes := r.enter("bob", func(d *promotion.Draft) {
		record := r.record(sailang.Fields{Claim: "it stalls", Created: now.Add(time.Second)}, exhibit("log"))
		d.Promote(r.mail("bob", record.Bytes()), "a reason", promotion.Filing{}, []promotion.Exhibit{exhibit("log")})
	})
	r.isRepeat("sent with its evidence", withBytes, first)
	kept := must[Content](t)(r.Content("main", exhibit("log").Digest().Hex()))
	testrig.Equal(t, "the evidence", string(kept.Bytes), "log")
}

func TestRacingRepeatsAddOne(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *rig) {
		daemons := []*rig{r, r}
		if r.dsn != "" {
			daemons[1] = r.peer()
		}
		for round := range 10 {
			answers := make([]Written, 6)
			var writers sync.WaitGroup
			for i := range answers {
				writers.Go(func() { answers[i], _ = daemons[i%2].try("bob", said(fmt.Sprint("round ", round))) })
			}
			writers.Wait()
			added := 0
			for _, w := range answers {
				testrig.Equal(t, "the id", w.Entry != envelope.Hash{} && w.Entry == answers[0].Entry, true)
				if w.Added {
					added++
				}
			}
			testrig.Equal(t, "added", added, 1)
		}
		twice := r.write("bob", func(d *promotion.Draft) {
			said("in one write")(d)
			said("in one write")(d)
		})
		testrig.Equal(t, "the second of one write is added", twice.Added, false)
	})
}

func TestErasingLeavesNoGist(t *testing.T) {
	r := newRig(t)
	pin := r.enter("bob", said("the PIN is 4711"))
	kept := r.enter("bob", said("kept"))
	for i := range 40 { // enough to be written to the file
		r.enter("bob", said(fmt.Sprint("filler ", i)))
	}
	testrig.Must(t, r.Close())
	file := must[*derived.Index](t)(derived.Open(filepath.Join(r.dir, "derived", "repeats.db"), repeats.Layout))
	var gist derived.Key
	testrig.Must(t, file.Read(func(v *derived.View) error {
		for key := range v.Range("g", "") {
			if list, negated := key.CutInt(); -negated == pin.Position {
				gist = list[2:]
			}
		}
		return nil
	}))
	testrig.Must(t, file.Close())
	testrig.Equal(t, "files with its gist", r.copies([]byte(gist)), 1)

	r.reopen()
	r.write("bob", verdict(promotion.Erase, pin.Entry))
	testrig.Equal(t, "files with its gist once it is erased", r.copies([]byte(gist)), 0)
	r.isRepeat("another memory", r.enter("bob", said("kept")), kept)
	testrig.Must(t, r.Close())
	testrig.Equal(t, "files with its gist after the next write", r.copies([]byte(gist)), 0)
}

func TestTheSameWordsWithNewEvidenceDoNotSlowTheNextWrite(t *testing.T) {
	r := newRig(t)
	bytesReadAfter := func(from, to int) int {
		var last act
		for i := from; i < to; i++ {
			last = said("the nightly run passed", fmt.Sprint("log ", i))
			r.enter("bob", last)
		}
		testrig.Equal(t, "the last again", r.enter("bob", last).Added, false)
		d := draft("bob", "main")
		last(d)
		screened := must[promotion.Screened](t)(promotion.Screen(must[promotion.Submission](t)(d.Submission())))
		possible := repeats.In(screened)
		return must[int](t)(read(r.Ledger, "main", func(log *reader) (int, error) {
			err := possible.Consult(&r.gists, &log.Reader)
			possible.Finder(repeats.Clock{Now: now}).From(0, &log.Reader)
			return log.BytesRead, err
		}))
	}
	few := bytesReadAfter(0, 20)
	many := bytesReadAfter(20, 60)
	if few == 0 || many > few*3/2 {
		t.Errorf("read %d bytes after 20 writes, and %d after 60", few, many)
	}
}

func TestFindingARepeatReadsNoOtherContent(t *testing.T) {
	r := newRig(t)
	r.write("bob", func(d *promotion.Draft) {
		for i := range 300 {
			said(fmt.Sprintf("memory %03d", i))(d)
		}
	})
	r.enter("bob", said("memory 000"))
	d := draft("bob", "main")
	said("memory 150")(d)
	screened := must[promotion.Screened](t)(promotion.Screen(must[promotion.Submission](t)(d.Submission())))
	possible := repeats.In(screened)
	bytesRead := must[int](t)(read(r.Ledger, "main", func(log *reader) (int, error) {
		err := possible.Consult(&r.gists, &log.Reader)
		found := possible.Finder(repeats.Clock{Now: now}).From(0, &log.Reader)
		testrig.Equal(t, "repeats", len(found), 1)
		return log.BytesRead, err
	}))
	testrig.Equal(t, fmt.Sprint(bytesRead, " bytes are a few memories"), bytesRead < 300, true)
}
