package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/saipost/saipost/internal/inert"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/when"
	"golang.org/x/term"
)

// printer writes a command's one result.
type printer struct {
	stdout, stderr io.Writer
	json           bool
	printed        bool
}

// page is output for people. Whatever goes into it is made inert.
type page struct {
	b       strings.Builder
	columns int // of the terminal; zero if there is none
}

func (p *page) line(text string) { p.b.WriteString(inert.Line(text) + "\n") }

func (p *page) linef(format string, args ...any) { p.line(fmt.Sprintf(format, args...)) }

// lines adds text of our own that has several lines.
func (p *page) lines(text string) {
	for line := range strings.Lines(text) {
		p.line(strings.TrimSuffix(line, "\n"))
	}
}

// block adds someone else's bytes, set off from our own lines.
func (p *page) block(data []byte) { p.b.WriteString(inert.Block(string(data), p.columns)) }

func (p *page) table(rows [][]string) {
	w := tabwriter.NewWriter(&p.b, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = inert.Line(cell)
		}
		fmt.Fprintln(w, strings.TrimRight(strings.Join(cells, "\t"), "\t"))
	}
	_ = w.Flush() // a Builder cannot fail
}

// show prints value under --json, and otherwise what forPeople writes.
func show[T any](p *printer, value T, forPeople func(*page)) error {
	if p.json {
		var b bytes.Buffer
		encoder := json.NewEncoder(&b)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(value); err != nil {
			return refusal.OutputFailed.New("%v", err)
		}
		return p.raw(b.Bytes())
	}
	out := page{columns: p.columns()}
	forPeople(&out)
	return p.raw([]byte(out.b.String()))
}

func (p *printer) raw(data []byte) error {
	p.printed = true
	if _, err := p.stdout.Write(data); err != nil {
		return refusal.OutputFailed.New("%v", err)
	}
	return nil
}

// columns is the width of the terminal that output goes to, or zero.
func (p *printer) columns() int {
	f, ok := p.stdout.(*os.File)
	if !ok || !term.IsTerminal(int(f.Fd())) {
		return 0
	}
	if width, _, err := term.GetSize(int(f.Fd())); err == nil && width > 0 {
		return width
	}
	return 80
}

// refusal is the one object under --json, unless a result has taken that place.
func (p *printer) refusal(refused *refusal.Error) {
	if p.json && !p.printed && show(p, failure{refused}, nil) == nil {
		return
	}
	p.warn(refused)
}

// failure adds "error" to a result.
type failure struct {
	Error *refusal.Error `json:"error,omitempty"`
}

func (f failure) err() error {
	if f.Error == nil {
		return nil
	}
	return f.Error
}

func (p *printer) warn(refused *refusal.Error) {
	fmt.Fprintf(p.stderr, "saipost: %s\nhint: %s\n", inert.Line(refused.Error()), inert.Line(refused.Hint))
}

func (p *printer) remark(text string) { fmt.Fprintf(p.stderr, "saipost: note: %s\n", inert.Line(text)) }

// ago says how long before now something was.
func ago(t, now time.Time, never string) string {
	if t.IsZero() {
		return never
	}
	return when.Rough(now.Sub(t)) + " ago"
}

func count[N int | int64](n N, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprint(n, " ", many)
}
