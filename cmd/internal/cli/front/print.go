package front

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/inert"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/postoffice/client"
	"golang.org/x/term"
)

// Page is output for people. Whatever goes into it is made inert.
type Page struct {
	b       strings.Builder
	columns int // of the terminal; zero if there is none

	// The table that is being written, which anything but a row ends.
	headings []string
	rows     [][]string
}

// Line adds one line.
func (p *Page) Line(text string) { p.add(inert.Line(text) + "\n") }

// Linef is Line with a format.
func (p *Page) Linef(format string, args ...any) { p.Line(fmt.Sprintf(format, args...)) }

// Lines adds text of our own that has several lines.
func (p *Page) Lines(text string) {
	for line := range strings.Lines(text) {
		p.Line(strings.TrimSuffix(line, "\n"))
	}
}

// Block adds someone else's bytes, set off from our own lines.
func (p *Page) Block(data []byte) { p.add(inert.Block(string(data), p.columns)) }

// Table starts a table. Its headings, if it has any, are shown only above a row.
func (p *Page) Table(headings ...string) {
	p.endTable()
	p.headings = headings
}

// Row adds cells, which are aligned with those of the rows around it.
func (p *Page) Row(cells ...string) {
	if p.rows == nil && p.headings != nil {
		p.rows = [][]string{p.headings}
	}
	p.rows = append(p.rows, cells)
}

// Field adds a row with a name and its value, unless that is empty.
func (p *Page) Field(name, value string) {
	if value != "" {
		p.Row(name, value)
	}
}

func (p *Page) add(text string) {
	p.endTable()
	p.b.WriteString(text)
}

func (p *Page) endTable() {
	var table strings.Builder
	w := tabwriter.NewWriter(&table, 0, 0, 2, ' ', 0)
	for _, row := range p.rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = inert.Line(cell)
		}
		fmt.Fprintln(w, strings.Join(cells, "\t")) // with empty cells too, as a missing one would end its column
	}
	_ = w.Flush() // a Builder cannot fail
	for line := range strings.Lines(table.String()) {
		p.b.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	p.headings, p.rows = nil, nil
}

// Answer is Show for what a call returned. If that failed, it prints nothing and returns err.
func Answer[T any](a *App, value T, err error, forPeople func(*Page)) error {
	if err != nil {
		return err
	}
	return Show(a, value, forPeople)
}

// Exact is Show for a text that is known by its digest. Into a file or a pipe it goes byte for byte.
func Exact[T any](a *App, value T, text []byte) error {
	if !a.JSON && a.Columns() == 0 {
		return a.Raw(text)
	}
	return Show(a, value, func(p *Page) { p.Lines(string(text)) })
}

// Show prints value under --json, and otherwise what forPeople writes.
func Show[T any](a *App, value T, forPeople func(*Page)) error {
	if a.JSON {
		var b bytes.Buffer
		encoder := json.NewEncoder(&b)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(value); err != nil {
			return refusal.OutputFailed.New("%v", err)
		}
		return a.Raw(a.withWarnings(b.Bytes()))
	}
	out := Page{columns: a.Columns()}
	forPeople(&out)
	out.endTable()
	return a.Raw([]byte(out.b.String()))
}

// Raw prints exact bytes as the result.
func (a *App) Raw(data []byte) error {
	a.printed = true
	if _, err := a.Stdout.Write(data); err != nil {
		return refusal.OutputFailed.New("%v", err)
	}
	return nil
}

// Foreign prints someone else's bytes that have no other view: exactly into a file or a pipe, and inert on a terminal.
func (a *App) Foreign(data []byte) error {
	if columns := a.Columns(); columns > 0 {
		a.Remark("shown as inert text; redirect it for the exact bytes")
		data = []byte(inert.Block(string(data), columns))
	}
	return a.Raw(data)
}

// Columns is the width of the terminal that output goes to, or zero.
func (a *App) Columns() int {
	f, ok := a.Stdout.(*os.File)
	if !ok || !term.IsTerminal(int(f.Fd())) {
		return 0
	}
	if width, _, err := term.GetSize(int(f.Fd())); err == nil && width > 0 {
		return width
	}
	return 80
}

// Refuse prints the one object under --json, unless a result has taken that place.
func (a *App) Refuse(refused *refusal.Error) {
	refused = refused.WithHint("%s", a.Hint(refused.Hint))
	if a.JSON && !a.printed && Show(a, Failure{Error: refused}, nil) == nil {
		return
	}
	a.Warn(refused)
}

// Failure adds "error" to a result.
type Failure struct {
	Error *refusal.Error `json:"error,omitempty"`
}

// Failed is the Failure for an error, which may be nil.
func Failed(err error) Failure {
	if err == nil {
		return Failure{}
	}
	return Failure{refusal.From(err)}
}

// Err is nil if there is none.
func (f Failure) Err() error {
	if f.Error == nil {
		return nil
	}
	return f.Error
}

// Warn reports a refusal that does not end the command.
func (a *App) Warn(refused *refusal.Error) {
	fmt.Fprintf(a.Stderr, "saipost: %s\nhint: %s\n", inert.Line(refused.Error()), inert.Line(a.Hint(refused.Hint)))
}

// Hint returns a hint as whoever runs the command is given it.
func (a *App) Hint(hint string) string {
	if a.Seat == "" {
		return hint
	}
	return refusal.HintForSeat(hint)
}

// Remark tells a person something beside the result.
func (a *App) Remark(text string) { fmt.Fprintf(a.Stderr, "saipost: note: %s\n", inert.Line(text)) }

// Ago says how long before now something was.
func Ago(t, now time.Time, never string) string {
	if t.IsZero() {
		return never
	}
	return when.Rough(now.Sub(t)) + " ago"
}

// Topic gives a topic with its urgency.
func Topic(topic string, urgent bool) string {
	if urgent {
		return topic + " (urgent)"
	}
	return topic
}

// SeatName marks a seat that is retired.
func SeatName(name string, retired bool) string {
	if retired {
		return name + " (retired)"
	}
	return name
}

// Count gives a number with its noun.
func Count[N int | int64](n N, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprint(n, " ", many)
}

// damageWatch remembers whether any answer to a command came from a damaged journal.
type damageWatch struct {
	client *client.Client // nil until the command has one
	inJSON bool           // the user asked for --json; an export in JSON keeps its own format
	seen   *refusal.Error
}

func (w *damageWatch) warning() *refusal.Error {
	if w.client != nil {
		w.seen = cmp.Or(w.client.Damage(), w.seen)
	}
	return w.seen
}

// Unembedded tells of a text that was stored without its vector, now and in the result.
func (a *App) Unembedded(why *refusal.Error) {
	a.unembedded = why
	a.Remark(why.Message + ". " + why.Hint)
}

// withWarnings gives an encoded result the last members "unembedded" and "journal_damage", if they apply.
func (a *App) withWarnings(result []byte) []byte {
	if !a.damage.inJSON {
		return result
	}
	return withMember(withMember(result, "unembedded", a.unembedded), "journal_damage", a.damage.warning())
}

func withMember(object []byte, name string, warning *refusal.Error) []byte {
	open, isObject := bytes.CutSuffix(object, []byte("}\n"))
	if !isObject || warning == nil {
		return object
	}
	if len(open) > len("{") {
		open = append(open, ',')
	}
	value, _ := json.Marshal(warning) // strings cannot fail
	return slices.Concat(open, []byte(`"`+name+`":`), value, []byte("}\n"))
}
