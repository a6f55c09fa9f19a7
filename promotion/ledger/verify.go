package ledger

import (
	"bytes"
	"encoding/json"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/derived"
	"github.com/saipost/saipost/internal/jsonsize"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/internal/index"
	"golang.org/x/mod/sumdb/tlog"
)

// Status is the verdict on a log.
type Status string

// The verdicts.
const (
	Empty  Status = "EMPTY"
	Intact Status = "INTACT"
	Broken Status = "BROKEN"
)

// Report is what verifying a log found.
type Report struct {
	Status     Status         `json:"status"`
	Space      string         `json:"space,omitempty"` // if the export is of one
	Checkpoint Checkpoint     `json:"checkpoint"`
	Entries    int64          `json:"entries"`    // leaves that passed, statements included
	Hidden     int64          `json:"hidden"`     // of those, the ones that were only a hash
	Promotions int64          `json:"promotions"` // proved again from their envelopes
	Erased     int64          `json:"erased"`     // entries whose content is gone, by a verdict
	FirstBad   *int64         `json:"first_bad"`  // a position from 0, if the fault is in one entry
	Problem    *refusal.Error `json:"error,omitempty"`

	contentOnly bool // the log itself is sound
}

func (r Report) broken(position *int64, cause error) Report {
	r.Status, r.FirstBad, r.Problem = Broken, position, refusal.LedgerBroken.New("%s", refusal.From(cause).Message)
	if position != nil {
		r.Problem = refusal.LedgerBroken.New("at entry %d: %s", *position, r.Problem.Message)
	}
	return r
}

// Expected is a checkpoint that was kept elsewhere. Without one, a log that was cut back to an older checkpoint still verifies.
type Expected struct {
	Checkpoint Checkpoint
	Exact      bool // the log must end there, and not only contain it
}

// Verify replays an export through the gate, with nothing but the office's
// public key. An error means that the export could not be read, not that it is broken.
func Verify(export Lines, key envelope.VerifyingKey, expected Expected) (Report, error) {
	return newAuditor(key).run(export, expected)
}

// auditor builds the same index as the office, in memory.
type auditor struct {
	key    envelope.VerifyingKey
	index  *derived.Index
	seats  roster.Roster
	report Report
	// absent is the content that the export left out, with the first entry that names it. A later verdict must erase it.
	absent map[derived.Key]int64

	// If pause is set it is called when the log has pauseAt leaves, and content is kept until then.
	pauseAt int64
	pause   func(*derived.View)
	kept    map[derived.Key][]byte
}

func newAuditor(key envelope.VerifyingKey) *auditor {
	return &auditor{key: key, index: derived.Scratch(), absent: map[derived.Key]int64{}, kept: map[derived.Key][]byte{}}
}

// canonical decodes a line that has exactly one spelling.
func canonical[T any](text []byte, end string) (value T, ok bool) {
	if !jsonsize.Fits(text) {
		return value, false
	}
	err := json.Unmarshal(text, &value)
	again, _ := json.Marshal(value)
	return value, err == nil && bytes.Equal(append(again, end...), text)
}

func (a *auditor) run(export Lines, expected Expected) (Report, error) {
	want, err := expected.Checkpoint.open(a.key)
	if err != nil {
		return Report{}, err
	}
	var signed *tlog.Tree
	for text, err := range export {
		if err != nil {
			return Report{}, err
		}
		if signed == nil {
			t, err := a.header(text)
			if signed = &t; err != nil {
				return a.report.broken(nil, err), nil
			}
		} else if err := a.index.Write(func(b *derived.Batch) error { return a.line(b, text, signed.N) }); err != nil {
			return a.report.broken(new(a.report.Entries), err), nil
		}
	}
	if signed == nil {
		return a.report.broken(nil, refusal.LedgerBroken.New("the file is empty; even an empty log's export has one line")), nil
	}
	err = a.index.Read(func(v *derived.View) error {
		a.report = a.conclude(index.TreeOf(v), *signed, want, expected.Exact)
		return nil
	})
	return a.report, err
}

func (a *auditor) header(text []byte) (tlog.Tree, error) {
	if err := refuseEdited(text, refusal.LedgerBroken); err != nil {
		return tlog.Tree{}, err
	}
	h, ok := canonical[header](text, "\n")
	if !ok || h.Format != exportFormat {
		return tlog.Tree{}, refusal.LedgerBroken.New("the first line is not that of a %q file", exportFormat)
	}
	a.report.Space, a.report.Checkpoint = h.Space, h.Checkpoint
	return h.Checkpoint.open(a.key)
}

func (a *auditor) line(b *derived.Batch, text []byte, size int64) (err error) {
	in, ok := canonical[line](text, "\n")
	switch {
	case a.report.Entries == size:
		return refusal.LedgerBroken.New("the checkpoint does not cover it")
	case !ok:
		return refusal.LedgerBroken.New("its line is malformed")
	case in.Leaf == nil && a.report.Space != "" && in.Contents == nil:
		a.report.Hidden++
		_, err = index.Grow(b, in.Hash)
	case tlog.RecordHash(in.Leaf) != in.Hash:
		return refusal.LedgerBroken.New("it does not have the hash beside it")
	default:
		if err = a.leaf(b.View, in); err == nil {
			_, _, err = fold(b, in.Leaf)
		}
	}
	if err != nil {
		return err
	}
	if a.report.Entries++; a.pause != nil && a.report.Entries == a.pauseAt {
		a.pause(b.View)
		a.pause, a.kept = nil, nil
	}
	return nil
}

func (a *auditor) leaf(v *derived.View, in line) (err error) {
	l, ok := canonical[index.Leaf](in.Leaf, "")
	switch {
	case !ok || (l.Entry == nil) == (l.Statement == nil) || l.Entry == nil && (in.Contents != nil || l.Number != 0):
		return refusal.LedgerBroken.New("its leaf is malformed")
	case l.Entry != nil:
		return a.entry(v, l, in.Contents)
	}
	if a.seats, err = a.seats.With([]roster.Statement{*l.Statement}); err == nil && (a.seats.OfficeKey() != a.key || !l.Statement.SignedBy(a.key)) {
		err = refusal.BadStatement.New("the office's key did not sign the statement")
	}
	return err
}

func (a *auditor) entry(v *derived.View, l index.Leaf, supplied [][]byte) error {
	verified, err := l.Entry.Verify()
	if err != nil {
		return err
	}
	e, s := verified.Entry(), index.In(v, verified.Entry().Space)
	if a.report.Space != "" && e.Space != a.report.Space || l.Number != index.Number(v, index.CountTable.Name(s.Name))+1 {
		return refusal.LedgerBroken.New("it is of another space, or an entry of its space is missing before it")
	}
	var contents promotion.Contents
	whole := true
	for _, digest := range e.Contents() {
		if s.ExportedBefore(e, digest, a.report.Entries) {
			continue
		}
		key := s.ContentKey(digest)
		if len(supplied) > 0 && supplied[0] != nil && envelope.HashOf(supplied[0]) == digest {
			if contents.Add(supplied[0]); a.pause != nil {
				a.kept[key] = supplied[0]
			}
			supplied = supplied[1:]
			continue
		}
		if _, known := a.absent[key]; !known {
			a.absent[key] = a.report.Entries
		}
		whole = false
	}
	if len(supplied) > 0 {
		return refusal.LedgerBroken.New("its content is not what it names")
	}
	earlier, err := admit(&index.Reader{Space: s, Seats: a.seats}, verified, contents)
	switch {
	case err != nil:
		return err
	case earlier != nil:
		return refusal.LedgerBroken.New("it repeats entry %d", earlier.Position)
	case !whole:
		a.report.Erased++
	case e.Record != nil && e.Record.Promotion != nil:
		a.report.Promotions++
	}
	return nil
}

func (a *auditor) conclude(t index.Tree, signed, want tlog.Tree, exact bool) Report {
	var firstAbsent *int64
	for key, position := range a.absent {
		if _, erased := t.Get(index.ErasedTable + key); !erased && (firstAbsent == nil || position < *firstAbsent) {
			firstAbsent = &position
		}
	}
	is := func(claimed tlog.Tree) bool {
		root, err := tlog.TreeHash(min(claimed.N, t.Size()), t)
		return claimed.N == 0 || err == nil && claimed.N <= t.Size() && root == claimed.Hash
	}
	switch {
	case t.Size() < signed.N:
		return a.report.broken(new(t.Size()), refusal.LedgerBroken.New("it is missing; the checkpoint covers %d", signed.N))
	case !is(signed):
		return a.report.broken(nil, refusal.LedgerBroken.New("the leaves do not have the root that the office signed"))
	case !is(want) || exact && want.N != signed.N:
		return a.report.broken(nil, refusal.LedgerBroken.New("the log, of %d entries, does not match the expected checkpoint, of %d", signed.N, want.N))
	case firstAbsent != nil:
		a.report.contentOnly = true
		return a.report.broken(firstAbsent, refusal.LedgerBroken.New("its content is missing or damaged, and was not erased"))
	case signed.N == 0:
		a.report.Status = Empty
	default:
		a.report.Status = Intact
	}
	return a.report
}
