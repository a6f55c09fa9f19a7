package ledger

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"flag"
	"path/filepath"
	"slices"
	"testing"

	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/internal/index"
	"github.com/saipost/saipost/promotion/standing"
	"golang.org/x/mod/sumdb/tlog"
)

// small returns a ledger with a checked promotion in main, and before it one claim in another space.
func small(t *testing.T) (r *rig, claim string) {
	r = newRig(t)
	r.place("dave", roster.Placing{Admit: "research"})
	d := draft("dave", "research")
	d.Claim(r.record(sailang.Fields{Kind: sailang.Goal, Claim: "not for main"}), "", promotion.Filing{}, nil)
	must[[]Written](t)(r.submit(d.Submission()))
	claim = r.promote(sailang.Fields{Claim: "it fails"}, promotion.Filing{}, exhibit("a log"), exhibit(""))
	r.check("carol", claim)
	return r, claim
}

// eachChange calls found with the data changed at each byte in turn, by a bit that differs from byte to byte.
func eachChange(data []byte, found func(at int, changed []byte)) {
	for at := range data {
		changed := bytes.Clone(data)
		changed[at] ^= 1 << (at % 7)
		found(at, changed)
	}
}

func TestChangingAnyByteOfAnExportIsDetected(t *testing.T) {
	t.Parallel()
	r := newRigOf(t, "alice", "bob")
	r.promote(sailang.Fields{Kind: sailang.Goal, Claim: "ship"}, promotion.Filing{})
	export := r.export("")
	eachChange(export, func(at int, changed []byte) {
		report, position := verify(t, changed, Expected{}), int64(bytes.Count(export[:at], []byte("\n"))-1)
		if report.Status != Broken || position >= 0 && (report.FirstBad == nil || *report.FirstBad != position) {
			t.Fatalf("byte %d, in entry %d: %+v", at, position, report)
		}
	})
}

func TestChangingAnyByteOfTheLedgersFilesIsDetected(t *testing.T) {
	t.Parallel()
	r := newRigOf(t, "bob")
	r.write("bob", func(d *promotion.Draft) {
		d.Claim(r.record(sailang.Fields{Kind: sailang.Goal, Claim: "ship"}), "", promotion.Filing{}, nil)
	})
	for _, path := range []string{journalIn(r.dir), filepath.Join(r.dir, "ledger", "bags", "00000001.bag")} {
		sound := testrig.Read(t, path)
		eachChange(sound, func(at int, changed []byte) {
			testrig.Must(t, r.Close())
			testrig.Write(t, path, changed)
			r.Ledger = In(r.fs, r.dir, r.log)
			damage, _, err := r.CheckLog(t.Context(), false)
			if testrig.Must(t, err); damage == nil {
				damage = new(verify(t, r.export(""), Expected{}))
			}
			if damage.Status != Broken || damage.FirstBad == nil {
				t.Fatalf("byte %d of %s: %+v", at, path, damage)
			}
		})
		testrig.Write(t, path, sound)
	}
}

// resigned is what an office that has its key, and no scruples, could export.
func resigned(t *testing.T, space string, lines []line) []byte {
	scratch, body := derived.Scratch(), []byte{}
	var checkpoint Checkpoint
	testrig.Must(t, scratch.Write(func(b *derived.Batch) (err error) {
		for _, l := range lines {
			if l.Leaf != nil {
				l.Hash = tlog.RecordHash(l.Leaf)
			}
			must[int64](t)(index.Grow(b, l.Hash))
			body = append(append(body, must[[]byte](t)(json.Marshal(l))...), '\n')
		}
		checkpoint, err = signCheckpoint(index.Log(b.View), keyOf(""))
		return err
	}))
	return slices.Concat(must[[]byte](t)(json.Marshal(header{exportFormat, space, checkpoint})), []byte("\n"), body)
}

func TestEvenTheOfficeCannotRewriteItsSeats(t *testing.T) {
	r, _ := small(t)
	kept := must[Head](t)(r.Head(0)).Checkpoint
	lines := func() []line { return testrig.Lines[line](t, r.export("main"))[1:] }
	last := len(lines()) - 1
	sound := verify(t, resigned(t, "main", lines()), Expected{kept, true})
	testrig.Equal(t, "as it is", sound.Status == Intact && sound.Hidden == 1 && sound.Promotions == 1, true)
	for name, rewrite := range map[string]func([]line) []line{
		"an edited entry": func(l []line) []line {
			l[last].Leaf = bytes.Replace(l[last].Leaf, []byte("carol"), []byte("alice"), 1)
			return l
		},
		"a dropped entry": func(l []line) []line { return slices.Delete(l, last-1, last) },
		"a hidden entry":  func(l []line) []line { l[last-1].Leaf = nil; return l },
		"a replayed entry": func(l []line) []line {
			return append(l, line{Leaf: bytes.Replace(l[last].Leaf, []byte(`"n":7`), []byte(`"n":8`), 1)})
		},
		"dropped content": func(l []line) []line { l[last-2].Contents = l[last-2].Contents[:1]; return l },
		"a dropped seat":  func(l []line) []line { return slices.Delete(l, 3, 4) },
	} {
		testrig.Equal(t, name, verify(t, resigned(t, "main", rewrite(lines())), Expected{}).Status, Broken)
	}
	cut := resigned(t, "main", lines()[:last])
	testrig.Equal(t, "cut back", verify(t, cut, Expected{}).Status, Intact)
	testrig.Equal(t, "cut back, against a kept checkpoint", verify(t, cut, Expected{Checkpoint: kept}).Status, Broken)
	r.place("dave", roster.Placing{Expel: "research"})
	testrig.Equal(t, "grown", verify(t, r.export(""), Expected{Checkpoint: kept}).Status, Intact)
	testrig.Equal(t, "grown, and exact", verify(t, r.export(""), Expected{kept, true}).Status, Broken)
	testrig.Equal(t, "another key", must[Report](t)(Verify(Fetch("", r.Export), keyOf("bob").Public(), Expected{})).Status, Broken)
}

func TestAHeadMustExtendWhatWasSeen(t *testing.T) {
	r, fork := newRig(t), newRig(t)
	head := func(r *rig, earlier Checkpoint) Head {
		head := must[Head](t)(r.Head(earlier.Size()))
		head.Key = officeKey
		return head
	}
	grow := func(r *rig) { r.promote(sailang.Fields{Kind: sailang.Goal, Claim: rand.Text()}, promotion.Filing{}) }
	grow(r)
	seen := head(r, "").Checkpoint
	for range 3 { // the fork is empty, then as long, then longer
		testrig.Must(t, head(r, seen).Extends(seen))
		testrig.Refused(t, head(fork, seen).Extends(seen), refusal.LedgerRolledBack)
		grow(r)
		grow(fork)
	}
}

func TestReceipts(t *testing.T) {
	t.Parallel()
	r, claim := small(t)
	text := must[[]byte](t)(r.Receipt("main", claim, "v5", keyOf("")))
	checked := must[CheckedReceipt](t)(CheckReceipt(text, officeKey, nil))
	testrig.Equal(t, "offline", *checked.Standing == standing.Supported && !checked.Derived && checked.Included == 7, true)
	eachChange(text, func(_ int, changed []byte) {
		_, err := CheckReceipt(changed, officeKey, nil)
		testrig.Refused(t, err, refusal.BadReceipt)
	})
	_, err := CheckReceipt(append(text, '\n'), officeKey, nil)
	testrig.Refused(t, err, refusal.BadReceipt)

	r.write("lead", func(d *promotion.Draft) {
		for _, c := range r.show(claim).Evidence {
			d.Link(promotion.Link{Relation: standing.Invalidates, Target: c.ID, Scope: promotion.DefaultScope}, "")
		}
	})
	r.stands(claim, "v5", standing.Conjectured)
	testrig.Equal(t, "from a later log", must[CheckedReceipt](t)(CheckReceipt(text, officeKey, Fetch("", r.Export))).Derived, true)

	flattering := testrig.Decode[receipt](t, text)
	flattering.Checkpoint, flattering.Entries = must[Head](t)(r.Head(0)).Checkpoint, nil
	flattering.Signature = keyOf("").Sign(receiptDomain, flattering.unsigned())
	lie := append(must[[]byte](t)(json.Marshal(flattering)), '\n')
	must[CheckedReceipt](t)(CheckReceipt(lie, officeKey, nil))
	_, err = CheckReceipt(lie, officeKey, Fetch("", r.Export))
	testrig.Refused(t, err, refusal.BadReceipt)
}

func TestDamagedContentIsNamedAndCanBeGivenUp(t *testing.T) {
	r, claim := small(t)
	bag := filepath.Join(r.dir, "ledger", "bags", "00000001.bag")
	testrig.Write(t, bag, bytes.Replace(testrig.Read(t, bag), []byte("it fails"), []byte("it works"), 1))
	_, err := r.Why("main", claim, "v5")
	testrig.Refused(t, err, refusal.ContentDamaged)
	subject := r.show(claim)
	testrig.Refused(t, subject.Damage, refusal.ContentDamaged)
	r.write("bob", verdict(promotion.Erase, subject.Entries[0].ID))
	r.intact()
}

var update = flag.Bool("update", false, "rewrite the vectors in spec/vectors")

// The published log and receipt must verify for good, and give the same receipt for good.
func TestThePublishedVectorsStillVerify(t *testing.T) {
	log, receipt := testrig.Repository("spec/vectors/ledger.export"), testrig.Repository("spec/vectors/ledger.receipt")
	if *update {
		r, claim := small(t)
		testrig.Write(t, log, r.export(""))
		testrig.Write(t, receipt, must[[]byte](t)(r.Receipt("main", claim, "v5", keyOf(""))))
	}
	must[CheckedReceipt](t)(CheckReceipt(testrig.Read(t, receipt), officeKey, ReadLines(bytes.NewReader(testrig.Read(t, log)))))
}

func TestAnExportThatAnErasureOvertakesStartsAgain(t *testing.T) {
	r := newRig(t)
	written := r.write("alice", func(d *promotion.Draft) { d.Evidence(exhibit("a log"), promotion.Filing{}, "why") })
	r.write("alice", verdict(promotion.Erase, written.Entry))
	_, err := r.Export(Span{Size: written.Position + 1})
	testrig.Refused(t, err, refusal.LedgerMoved)
}
