package ledger

import (
	"slices"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/internal/storage/spill"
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

// Verify replays an export through the gate, with nothing but the office's public key. It uses every core, and for
// a large log a temporary file. An error means that the export could not be read or that file written, not that the log is broken.
func Verify(export Lines, key envelope.VerifyingKey, expected Expected) (Report, error) {
	return (&auditor{key: key}).run(export, expected)
}

// auditor builds the same index as the office, in temporary tables.
type auditor struct {
	key     envelope.VerifyingKey
	seats   roster.Roster
	report  Report
	scratch string // the folder for its file; empty means the system's temporary one

	// If pause is set it is called when the log has pauseAt leaves, and content is kept until then.
	pauseAt int64
	pause   func(*derived.View)
	kept    map[derived.Key][]byte
}

func (a *auditor) run(export Lines, expected Expected) (report Report, err error) {
	err = spill.Use(a.scratch, func(b *derived.Batch) (err error) {
		report, err = a.replay(b, export, expected)
		return err
	})
	return report, err
}

func (a *auditor) replay(b *derived.Batch, export Lines, expected Expected) (Report, error) {
	want, err := expected.Checkpoint.open(a.key)
	if err != nil {
		return Report{}, err
	}
	var signed *tlog.Tree
	var unread, fault error
	lines := lookahead{judge: func(x *examined) bool {
		fault = a.line(b, x, signed.N)
		return fault == nil
	}}
	for text, err := range export {
		if err != nil {
			unread = err
			break
		}
		if signed == nil {
			t, err := a.header(text)
			if err != nil {
				return a.report.broken(nil, err), nil
			}
			signed, lines.mayHide = &t, a.report.Space != ""
		} else if !lines.add(text) {
			break
		}
	}
	switch {
	case !lines.drain(): // a fault comes before whatever could not be read after it
		return a.report.broken(new(a.report.Entries), fault), nil
	case unread != nil:
		return Report{}, unread
	case signed == nil:
		return a.report.broken(nil, refusal.LedgerBroken.New("the file is empty; even an empty log's export has one line")), nil
	}
	return a.conclude(index.Log(b.View), *signed, want, expected.Exact), nil
}

func (a *auditor) header(text []byte) (tlog.Tree, error) {
	if err := refuseEdited(text, refusal.LedgerBroken); err != nil {
		return tlog.Tree{}, err
	}
	h, ok := canonicalLine[header](text)
	if !ok || h.Format != exportFormat {
		return tlog.Tree{}, refusal.LedgerBroken.New("the first line is not that of a %q file", exportFormat)
	}
	a.report.Space, a.report.Checkpoint = h.Space, h.Checkpoint
	return h.Checkpoint.open(a.key)
}

func (a *auditor) line(b *derived.Batch, x *examined, size int64) (err error) {
	switch {
	case a.report.Entries == size:
		return refusal.LedgerBroken.New("the checkpoint does not cover it")
	case x.fault != nil:
		return x.fault
	case x.Leaf == nil:
		a.report.Hidden++
		_, err = index.Grow(b, x.Hash)
	case x.leaf.Statement != nil:
		if err = a.statement(*x.leaf.Statement); err == nil {
			_, err = fold(b, x.Leaf, x.Hash, index.Entry{})
		}
	default:
		if err = a.entry(b, x); err == nil {
			e := index.Entry{Entry: x.entry.Entry(), ID: x.entry.ID(), At: x.leaf.At, Restores: x.leaf.Restores}
			_, err = fold(b, x.Leaf, x.Hash, e)
		}
	}
	if err != nil {
		return err
	}
	a.report.Entries++
	if a.pause != nil && a.report.Entries == a.pauseAt {
		a.pause(b.View)
		a.pause, a.kept = nil, nil
	}
	return nil
}

func (a *auditor) statement(s roster.Statement) (err error) {
	if a.seats, err = a.seats.With([]roster.Statement{s}); err == nil && (a.seats.OfficeKey() != a.key || !s.SignedBy(a.key)) {
		err = refusal.BadStatement.New("the office's key did not sign the statement")
	}
	return err
}

func (a *auditor) entry(b *derived.Batch, x *examined) error {
	e, s := x.entry.Entry(), index.In(b.View, x.entry.Entry().Space)
	if a.report.Space != "" && e.Space != a.report.Space || x.leaf.Number != s.Count()+1 {
		return refusal.LedgerBroken.New("it is of another space, or an entry of its space is missing before it")
	}
	supplied, whole := x.digests, true
	for _, digest := range e.Contents() {
		if s.ExportedBefore(e, digest, a.report.Entries) {
			continue
		}
		key := s.ContentKey(digest)
		if len(supplied) > 0 && supplied[0] == digest {
			if a.pause != nil {
				a.kept[key], _ = x.entry.contents.Get(digest)
			}
			supplied = supplied[1:]
			continue
		}
		if _, known := b.Get(index.AbsentTable + key); !known {
			b.Put(index.AbsentTable+key, derived.Record(nil).Int(a.report.Entries))
		}
		whole = false
	}
	if len(supplied) > 0 {
		return refusal.LedgerBroken.New("its content is not what it names")
	}
	r := &index.Reader{Space: s, Seats: a.seats}
	earlier, err := admit(r, x.entry)
	switch {
	case err != nil:
		return err
	case x.leaf.Restores != nil && !slices.Equal(x.leaf.Restores, r.Restorable(e)):
		return refusal.LedgerBroken.New("it brings back content that was not erased, or that is barred to its seat")
	case earlier != nil:
		return refusal.LedgerBroken.New("it repeats entry %d", earlier.Position)
	case !whole:
		a.report.Erased++
	case e.Record != nil && e.Record.Promotion != nil:
		a.report.Promotions++
	}
	return nil
}

func (a *auditor) conclude(t index.Space, signed, want tlog.Tree, exact bool) Report {
	var firstAbsent *int64
	for key := range t.Range(index.AbsentTable, "") {
		position := index.Number(t.View, key)
		if _, erased := t.Get(index.ErasedTable + key[len(index.AbsentTable):]); !erased && (firstAbsent == nil || position < *firstAbsent) {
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
