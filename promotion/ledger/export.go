package ledger

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"iter"
	"sync"

	"github.com/saipost/saipost/internal/crash"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/exactjson"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/internal/index"
	"golang.org/x/mod/sumdb/tlog"
)

const (
	exportFormat = "saipost-ledger-export 1"
	// pageBytes is where a page ends. Its last line may take it far past that.
	pageBytes = 4 << 20
	// maxLine has room for a piece of the largest content in base64.
	maxLine = 2 * promotion.MaxContent
)

// header is the first line of an export.
type header struct {
	Format     string     `json:"format"`
	Space      string     `json:"space,omitempty"` // empty for the whole log
	Checkpoint Checkpoint `json:"checkpoint"`
}

// line is one leaf of an export. A leaf of another space has only its hash.
type line struct {
	Hash     tlog.Hash       `json:"hash"`
	Leaf     json.RawMessage `json:"leaf,omitempty"`
	Contents [][]byte        `json:"contents,omitempty"` // in the order that the entry names them, without what was erased
}

// Span asks for one page of an export.
type Span struct {
	Space string `json:"space,omitempty"` // empty for the whole log
	From  int64  `json:"from,omitempty"`
	Size  int64  `json:"size,omitempty"` // of the checkpoint on the first page; zero asks for that page
}

// Page is some lines of an export.
type Page struct {
	Lines []json.RawMessage `json:"lines"`
	Next  *Span             `json:"next,omitempty"`
}

// Export returns one page. Content that is damaged is left out, for Verify to find.
func (l *Ledger) Export(span Span) (Page, error) {
	return read(l, span.Space, func(r *reader) (page Page, err error) {
		if err := l.Damage(); err != nil {
			return page, err
		}
		next, total := span, 0
		add := func(text []byte, err error) error {
			page.Lines, total = append(page.Lines, text), total+len(text)
			return err
		}
		if next.Size == 0 {
			next.Size = r.Size()
			err = add(exactjson.Encode(header{Format: exportFormat, Space: span.Space, Checkpoint: checkpointOf(r.View)}))
		}
		if next.From < 0 || next.From > next.Size || next.Size > r.Size() {
			return page, refusal.BadCursor.New("the log has no leaves from %d to %d", next.From, next.Size).WithHint("Start the export again.")
		}
		erasures := index.Number(r.View, index.ErasuresKey) > 0
		for r.Body = r.InOrder(); err == nil && next.From < next.Size && total < pageBytes; next.From++ {
			text, _ := r.Get(index.LeafTable.Int(next.From))
			err = add(r.exportLine(next, text, erasures))
		}
		if next.From < next.Size {
			page.Next = &next
		}
		return page, err
	})
}

// exportLine looks for erased content only if the log has erasures.
func (r *reader) exportLine(at Span, text []byte, erasures bool) ([]byte, error) {
	out := line{Hash: tlog.RecordHash(text)}
	if e, isEntry := index.EntryIn(text); !isEntry || at.Space == "" || at.Space == e.Space {
		out.Leaf = text
		own := r.In(e.Space)
		for _, digest := range e.Contents() {
			var position int64
			var erased bool
			if erasures {
				position, erased = own.ErasedAt(digest)
			}
			if erased && position >= at.Size {
				return nil, refusal.LedgerMoved.New("content was erased while the log was being exported")
			}
			if erased || own.ExportedBefore(e, digest, at.From) {
				continue
			}
			if data, ok := own.Held(digest); ok {
				out.Contents = append(out.Contents, data)
			}
		}
	}
	return exactjson.Encode(out)
}

// Encode writes as JSON a page that Export made, whose lines need no second look.
func (p Page) Encode() []byte {
	size := 256
	for _, line := range p.Lines {
		size += len(line) + 1
	}
	text := append(make([]byte, 0, size), `{"lines":[`...)
	for _, line := range p.Lines {
		text = append(append(text, line...), ',')
	}
	text = append(bytes.TrimSuffix(text, []byte(",")), ']')
	if p.Next != nil {
		next, _ := exactjson.Encode(p.Next) // text and numbers cannot fail
		text = append(append(text, `,"next":`...), next...)
	}
	return append(text, '}')
}

// Lines is an export, line by line, each with its LF. An error ends it.
type Lines = iter.Seq2[[]byte, error]

// Fetch makes an export of a space, or with no name of the whole log, from its pages.
// It asks for each, one at a time, while the one before is being read.
func Fetch(space string, export func(Span) (Page, error)) Lines {
	return func(yield func([]byte, error) bool) {
		var asking sync.WaitGroup
		defer asking.Wait()
		next, err := export(Span{Space: space})
		for ; err == nil; asking.Wait() {
			page := next
			if page.Next != nil {
				asking.Go(func() {
					err = crash.Guard(func() (err error) {
						next, err = export(*page.Next)
						return err
					})
				})
			}
			for _, text := range page.Lines {
				if !yield(append(text, '\n'), nil) {
					return
				}
			}
			if page.Next == nil {
				return
			}
		}
		yield(nil, err)
	}
}

// ReadLines reads an export from a file.
func ReadLines(file io.Reader) Lines {
	return func(yield func([]byte, error) bool) {
		scanner := bufio.NewScanner(file)
		scanner.Buffer(make([]byte, 64<<10), maxLine)
		searched := 0
		scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
			end := bytes.IndexByte(data[searched:], '\n') + 1
			switch {
			case end > 0:
				end += searched
			case atEOF && len(data) > 0 || len(data) >= maxLine: // it cannot be canonical, and is refused as that
				end = len(data)
			default:
				searched = len(data)
				return 0, nil, nil
			}
			searched = 0
			return end, data[:end], nil
		})
		for scanner.Scan() {
			if !yield(scanner.Bytes(), nil) {
				return
			}
		}
		if err := scanner.Err(); err != nil {
			yield(nil, refusal.FileUnreadable.New("%v", err))
		}
	}
}
