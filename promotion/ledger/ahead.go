package ledger

import (
	"bytes"
	"runtime"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/crash"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/exactjson"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/internal/index"
	"golang.org/x/mod/sumdb/tlog"
)

const (
	// batchBytes of lines go to one goroutine. A longer line is examined alone, and not copied.
	batchBytes = 128 << 10
	// maxAhead batches are examined beyond the line that is being judged.
	maxAhead = 64
)

// examined is a line after the checks that need no other line.
type examined struct {
	line
	leaf    index.Leaf
	entry   inspected
	digests []envelope.Hash // of Contents; none for a null
	fault   error
}

type examinedBatch struct {
	lines []examined
	bug   error // the panic that cut it short
}

func canonicalLine[T any](text []byte) (T, bool) {
	text, ended := bytes.CutSuffix(text, []byte("\n"))
	value, ok := exactjson.Decode[T](text)
	return value, ok && ended
}

// examine keeps nothing of text. Only an export of one space may hide leaves.
func examine(text []byte, mayHide bool) (x examined) {
	var ok bool
	x.line, ok = canonicalLine[line](text)
	switch {
	case !ok:
		return examined{fault: refusal.LedgerBroken.New("its line is malformed")}
	case x.Leaf == nil && mayHide && x.Contents == nil:
		return x
	case tlog.RecordHash(x.Leaf) != x.Hash:
		return examined{fault: refusal.LedgerBroken.New("it does not have the hash beside it")}
	}
	x.leaf, ok = exactjson.Decode[index.Leaf](x.Leaf)
	switch {
	case !ok || (x.leaf.Entry == nil) == (x.leaf.Statement == nil) || x.leaf.Entry == nil && (x.Contents != nil || x.leaf.Number != 0):
		x.fault = refusal.LedgerBroken.New("its leaf is malformed")
	case x.leaf.Entry != nil:
		x.fault = x.examineEntry()
	}
	return x
}

// examineEntry inspects it with all the content of its line. If any does not belong there, that fault comes first.
func (x *examined) examineEntry() error {
	verified, err := x.leaf.Entry.Verify()
	if err != nil {
		return err
	}
	var contents promotion.Contents
	x.digests = make([]envelope.Hash, len(x.Contents))
	for i, data := range x.Contents {
		if data != nil {
			x.digests[i] = contents.Add(data)
		}
	}
	x.entry = inspect(verified, contents)
	return nil
}

// lookahead examines lines on every core, and hands them to judge in their order, on the goroutine that adds them.
// Once judge has returned false it is not called again.
type lookahead struct {
	mayHide bool
	judge   func(*examined) bool

	text    []byte // the batch that is being gathered
	ends    []int
	started []chan examinedBatch
	stopped bool
}

// add reports whether more lines are wanted.
func (l *lookahead) add(text []byte) bool {
	if len(text) > batchBytes {
		l.stopped = !l.drain() || !l.judge(new(examine(text, l.mayHide)))
		return !l.stopped
	}
	if l.text == nil {
		l.text = make([]byte, 0, batchBytes)
	}
	l.text = append(l.text, text...)
	// Short lines are limited by their count, as each becomes a large struct.
	l.ends = append(l.ends, len(l.text))
	if len(l.text)+len(text) > batchBytes || len(l.ends) == batchBytes>>9 {
		l.start()
		l.judgeAllBut(min(4*runtime.GOMAXPROCS(0), maxAhead))
	}
	return !l.stopped
}

// drain judges every line so far, and reports whether all passed. It leaves no goroutine.
func (l *lookahead) drain() bool {
	l.start()
	l.judgeAllBut(0)
	return !l.stopped
}

func (l *lookahead) start() {
	if len(l.ends) == 0 {
		return
	}
	text, ends, done := l.text, l.ends, make(chan examinedBatch, 1)
	l.text, l.ends, l.started = nil, nil, append(l.started, done)
	go func() {
		batch, start := make([]examined, len(ends)), 0
		bug := crash.Guard(func() error {
			for i, end := range ends {
				batch[i], start = examine(text[start:end], l.mayHide), end
			}
			return nil
		})
		done <- examinedBatch{batch, bug}
	}()
}

func (l *lookahead) judgeAllBut(left int) {
	for ; len(l.started) > left; l.started = l.started[1:] {
		batch := <-l.started[0]
		if batch.bug != nil {
			panic(batch.bug) // as if it had happened here, so that it is not taken for a fault of the log
		}
		for i := 0; i < len(batch.lines) && !l.stopped; i++ {
			l.stopped = !l.judge(&batch.lines[i])
		}
	}
}
