package ledger

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/decision"
	"github.com/saipost/saipost/promotion/document"
	"github.com/saipost/saipost/promotion/internal/index"
	"github.com/saipost/saipost/promotion/standing"
	"golang.org/x/mod/sumdb/tlog"
)

// varied is a ledger with entries of most types, in the same order each time.
func varied(t testing.TB) (r *rig, claim string) {
	r = newRigOf(t, "alice", "bob", "carol", "lead", "owner")
	claim = r.promote(sailang.Fields{Claim: "it fails"}, promotion.Filing{}, exhibit("a log"))
	r.check("carol", claim)
	declared := r.write("bob", func(d *promotion.Draft) { decide(d, "one disk", "") })
	r.write("lead", func(d *promotion.Draft) {
		decided := decide(d, "one queue", "", exhibit("a log").Digest())
		d.Verdict(promotion.Judgment{Act: promotion.Ratify, Target: declared.Entry}, "why")
		relate(d, decide(d, "two queues", decided.String()).String(), standing.Supersedes, decided.String())
		revise(d, "AGENTS.md", 0, "# Rules\n")
		remember(d, "the disk fills")
		d.Note(promotion.Note{Recalled: []envelope.Hash{decided}}, "")
		d.Record(promotion.Record{Class: promotion.Authorship, Digest: exhibit("a log").Digest(), Map: &decision.Map{Length: 5, Segments: []decision.Segment{{End: 5, Voice: decision.Voices()[0]}}}}, nil, "")
	})
	r.write("", func(d *promotion.Draft) {
		d.Record(promotion.Record{Class: promotion.Rule, Name: "skills/", Rule: &document.Rule{Protected: true, Writers: []string{"bob"}}}, nil, "")
	})
	return r, claim
}

var hashForm = regexp.MustCompile(`sha256:[0-9a-f]{64}`)

// The input is an entry and its content, which its seat signs and offers to the gate. Ids differ
// from run to run, so the input spells the nth that the log mentions as #n#.
func FuzzEntries(f *testing.F) {
	r, _ := varied(f)
	a, stored := &auditor{key: officeKey}, map[envelope.Hash][]byte{}
	export := r.export("")
	tables := derived.Scratch()
	testrig.Must(f, tables.Write(func(b *derived.Batch) error {
		testrig.Equal(f, "the log", must[Report](f)(a.replay(b, ReadLines(bytes.NewReader(export)), Expected{})).Status, Intact)
		return nil
	}))
	var short, long []string
	for _, l := range testrig.Lines[line](f, export)[1:] {
		for _, data := range l.Contents {
			stored[envelope.HashOf(data)] = data
		}
		signed := testrig.Decode[index.Leaf](f, l.Leaf).Entry
		if signed == nil {
			continue
		}
		for _, id := range append(hashForm.FindAllString(string(signed.Text), -1), signed.ID().String()) {
			name := fmt.Sprintf("#%d#", len(long)/2)
			short, long = append(short, id, name), append(long, name, id)
		}
		e, content := testrig.Decode[promotion.Entry](f, signed.Text), ""
		if e.Nonce = "n"; e.Record != nil {
			content = string(stored[e.Record.Content])
		}
		f.Add(strings.NewReplacer(short...).Replace(string(must[[]byte](f)(json.Marshal(e)))), content)
	}
	for _, act := range promotion.Acts() {
		f.Add(`{"space":"main","seat":"lead","verdict":{"act":"`+string(act)+`","target":"#5#"}}`, "")
	}
	spelled, undo := strings.NewReplacer(long...), errors.New("undo")

	f.Fuzz(func(t *testing.T, text, content string) {
		text = spelled.Replace(text)
		var e promotion.Entry
		if json.Unmarshal([]byte(text), &e) != nil {
			return
		}
		key := keyOf(e.Seat)
		if verified, err := (promotion.Signed{Text: []byte(text), Signature: key.Sign("SAIPOST-LEDGER-ENTRY-1", []byte(text))}).Verify(); testrig.Accepted(t, err) {
			testrig.Equal(t, "signed again", string(must[promotion.Signed](t)(promotion.Sign(verified.Entry(), key)).Text), text)
		}
		var submission promotion.Submission
		if e.Office = officeKey.ID(); e.Record != nil && content != "" {
			e.Record.Content, e.Record.Size, submission.Contents = envelope.HashOf([]byte(content)), len(content), [][]byte{[]byte(content)}
		}
		for _, digest := range e.Contents() {
			submission.Contents = append(submission.Contents, stored[digest])
		}
		signed, err := promotion.Sign(e, key)
		if err != nil {
			return // it has a time that JSON can read and not write
		}
		submission.Entries = []promotion.Signed{signed}
		screened, err := promotion.Screen(submission)
		if !testrig.Accepted(t, err) {
			return
		}
		err = tables.Write(func(b *derived.Batch) error {
			in := &reader{index.Reader{Space: index.In(b.View, e.Space), Seats: a.seats}}
			if earlier, err := admit(&in.Reader, inspect(screened.Entries()[0], screened.Contents())); !testrig.Accepted(t, err) || earlier != nil {
				return undo
			}
			leaf := must[[]byte](t)(json.Marshal(index.Leaf{Entry: &signed, Number: in.Count() + 1}))
			_, parsed, err := index.ParseLeaf(leaf, 0)
			testrig.Must(t, err)
			_, err = fold(b, leaf, tlog.RecordHash(leaf), parsed)
			return cmp.Or(err, undo)
		})
		testrig.Equal(t, "what the gate admits is folded", err, undo) // the index returns a panic as an error
	})
}

// The input is an edit to each of the three, which every process signs anew.
func FuzzExportsReceiptsAndCheckpoints(f *testing.F) {
	r := newRigOf(f, "alice", "bob")
	claim := r.promote(sailang.Fields{Claim: "it fails"}, promotion.Filing{}, exhibit("a log"))
	export, head := r.export("main"), must[Head](f)(r.Head(0))
	receipt := must[[]byte](f)(r.Receipt("main", claim, "v5", keyOf("")))
	for at := 0; at < len(export); at += 500 {
		f.Add(uint16(at), uint16(0), []byte(nil))
		f.Add(uint16(at), uint16(4), []byte("null\r\n"))
	}
	f.Fuzz(func(t *testing.T, at, cut uint16, put []byte) {
		edited := testrig.Edit(export, at, cut, put)
		report := verify(t, edited, Expected{Checkpoint: head.Checkpoint})
		// Whoever hands over an export can drop the name of its space, or show its last leaves only as hashes.
		if _, leaves, _ := bytes.Cut(edited, []byte("\n")); report.Status == Broken {
			testrig.Refused(t, report.Problem, refusal.LedgerBroken)
			testrig.Equal(t, "broken with no edit, or by a panic", bytes.Equal(edited, export) || strings.Contains(report.Problem.Message, derived.ErrDamaged.Error()), false)
		} else if report.Hidden == 0 {
			testrig.Equal(t, "intact, so the same leaves", bytes.HasSuffix(export, leaves) && report.Entries == head.Checkpoint.Size(), true)
		}
		edited = testrig.Edit(receipt, at, cut, put)
		_, err := CheckReceipt(edited, officeKey, nil)
		testrig.Equal(t, "a receipt is taken", testrig.Accepted(t, err), bytes.Equal(edited, receipt))

		checkpoint := Checkpoint(testrig.Edit([]byte(head.Checkpoint), at, cut, put))
		_, err = checkpoint.open(officeKey)
		testrig.Equal(t, "a checkpoint is taken", testrig.Accepted(t, err), checkpoint == head.Checkpoint || checkpoint == "")
	})
}
