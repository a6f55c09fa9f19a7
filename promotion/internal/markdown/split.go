package markdown

import (
	"slices"
	"strings"
	"unicode"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/secrets"
	"github.com/saipost/saipost/promotion/internal/shape"
)

const (
	// maxContext is the most bytes of a heading, a lead-in or an outer bullet that each note under it repeats.
	maxContext = 200
	// maxDepth is how many of those may be above a paragraph that leads in to the next.
	maxDepth = 12
	// maxGrowth bounds what one file comes to, with all that is repeated.
	maxGrowth = 32 << 20
	// sentenceWords is how many words make a heading with nothing under it a note.
	sentenceWords = 4
)

// Note is one bullet, paragraph or row of a table. Its text starts with the headings and lead-ins above it.
type Note struct {
	Text    string
	Line    int
	Number  int               // in a numbered list
	Secrets []secrets.Finding // on the lines of the file that it was made from
}

// Reason is why some lines are in no note.
type Reason string

// The reasons.
const (
	Comment      Reason = "an HTML comment"
	Inclusion    Reason = "it names another file, which is not followed: import that too"
	Setting      Reason = "a setting in the front matter"
	EmptyHeading Reason = "a heading with nothing under it"
	EmptyColumn  Reason = "the name of an empty column"
	Markup       Reason = "only markup"
)

// Omission is some lines of which words are in no note.
type Omission struct {
	First, Last int
	Reason      Reason
}

// file is a text on its way to notes.
type file struct {
	text        string
	starts      []int // of its lines
	definitions map[string]line
	findings    map[int][]secrets.Finding // by line
	accounted   []bool                    // by line: it is in a note or an omission
	spent       int

	notes     []Note
	omissions []Omission
}

// Split returns the notes of a file in its order. Each line with a letter or a digit is in a note or an omission.
func Split(text string) ([]Note, []Omission, error) {
	if err := shape.Text(text); err != nil {
		return nil, nil, err
	}
	f := open(text)
	matter := f.front()
	for _, b := range matter.description {
		f.add(matter.context, b)
	}
	f.sections(matter.context, f.blocks(matter.length))
	if f.spent > maxGrowth {
		const over = "with the headings that each repeats, the notes come to over %d MiB"
		return nil, nil, refusal.ContentOversize.New(over, maxGrowth>>20).WithHint("Import it in several files.")
	}
	f.omitRest()
	return f.notes, f.omissions, nil
}

func open(text string) *file {
	// Text pasted from a page has no-break spaces, after which a dash would start no bullet.
	plain := strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ")
	text = plain.Replace(strings.TrimPrefix(text, "\ufeff")) + "\n"
	f := &file{text: text, definitions: map[string]line{}, findings: map[int][]secrets.Finding{}}
	at := 0
	for l := range strings.Lines(text) {
		f.starts = append(f.starts, at)
		at += len(l)
	}
	f.accounted = make([]bool, len(f.starts)+1)
	for _, finding := range secrets.Scan([]byte(text)) {
		f.findings[finding.Line] = append(f.findings[finding.Line], finding)
	}
	return f
}

func (f *file) lineAt(offset int) int {
	next, _ := slices.BinarySearch(f.starts, offset+1)
	return next
}

// spend reports false once the file has grown too far.
func (f *file) spend(bytes int) bool {
	f.spent += bytes
	return f.spent <= maxGrowth
}

func (f *file) omit(these lines, why Reason) {
	for n := these.first; n <= these.last; n++ {
		f.accounted[n] = true
	}
	f.omissions = append(f.omissions, Omission{these.first, these.last, why})
}

// omitRest accounts for the lines that nothing took, and joins neighbours that have the same reason.
func (f *file) omitRest() {
	isWord := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	n := 0
	for text := range strings.Lines(f.text) {
		n++
		if !f.accounted[n] && strings.ContainsFunc(text, isWord) {
			f.omit(lines{n, n}, Markup)
		}
	}
	slices.SortStableFunc(f.omissions, func(a, b Omission) int { return a.First - b.First })
	var runs []Omission
	for _, o := range f.omissions {
		last := len(runs) - 1
		if last >= 0 && runs[last].Reason == o.Reason && runs[last].Last+1 == o.First {
			runs[last].Last = o.Last
			continue
		}
		runs = append(runs, o)
	}
	f.omissions = runs
}

// sections takes blocks that may have headings among them.
func (f *file) sections(context, blocks []block) {
	for len(blocks) > 0 {
		head, isHeading := blocks[0], blocks[0].kind == heading
		end := slices.IndexFunc(blocks[1:], func(b block) bool {
			return b.kind == heading && (!isHeading || b.level <= head.level)
		})
		end++
		if end == 0 {
			end = len(blocks)
		}
		if isHeading {
			f.section(context, head, blocks[1:end])
		} else {
			f.walk(context, blocks[:end])
		}
		blocks = blocks[end:]
	}
}

var fileName = lazy(`(?i)^\S+\.md$`)

func (f *file) section(context []block, head block, body []block) {
	before := len(f.notes)
	switch {
	case len(body) == 0 && len(strings.Fields(head.text)) >= sentenceWords:
		f.add(context, head)
	case head.level == 1 && len(context) == 0 && fileName().MatchString(head.text): // which each note's origin says
		f.accounted[head.from[0].first] = true
		f.sections(context, body)
		return
	default:
		f.sections(f.under(context, head, false), body)
	}
	if len(f.notes) == before {
		f.omit(lines{head.from[0].first, head.from[len(head.from)-1].last}, EmptyHeading)
	}
}

func (f *file) walk(context, blocks []block) {
	for len(blocks) > 0 {
		blocks = f.next(context, blocks)
	}
}

// next takes the first block, with the code after it or what it leads in to, and returns the rest.
func (f *file) next(context, blocks []block) (rest []block) {
	b := blocks[0]
	switch b.kind {
	case group:
		f.walk(context, b.children)
		return blocks[1:]
	case bullet:
		f.bullet(context, b)
		return blocks[1:]
	}
	end := 1
	for b.kind == prose && end < len(blocks) && blocks[end].kind == code {
		end++
	}
	if end == 1 && len(blocks) > 1 && leadsIn(b) && len(context) < maxDepth {
		return f.next(f.under(context, b, false), blocks[1:])
	}
	f.add(context, together(blocks[:end]))
	return blocks[end:]
}

// bullet makes one note of a bullet's own paragraphs and code, and one of each bullet under it.
func (f *file) bullet(context []block, b block) {
	var own, inner []block
	for _, child := range b.children {
		if child.kind == group {
			inner = append(inner, child)
		} else {
			own = append(own, child)
		}
	}
	if len(own) == 0 {
		f.walk(context, inner)
		return
	}
	whole := together(own)
	whole.number = b.number
	if len(inner) == 0 {
		f.add(context, whole)
		return
	}
	f.walk(f.under(context, whole, !leadsIn(whole)), inner)
}

// together joins blocks as the paragraphs of one text.
func together(blocks []block) block {
	whole := block{kind: blocks[0].kind}
	var texts []string
	for _, b := range blocks {
		texts = append(texts, b.text)
		whole.from = append(whole.from, b.from...)
	}
	whole.text = strings.Join(texts, "\n")
	return whole
}

var (
	endsInColon = lazy(`[:：][*_]*$`)
	boldLabel   = lazy(`^\*\*([^*.!]+)\*\*$`)
)

// leadsIn reports whether a paragraph says little without what follows it.
func leadsIn(b block) bool {
	return b.kind == prose && (endsInColon().MatchString(b.text) || boldLabel().MatchString(b.text))
}

// under returns the context of what is below b. That is a note too if it stands alone, or is too long to repeat.
func (f *file) under(context []block, b block, standsAlone bool) []block {
	if standsAlone || len(b.text) > maxContext {
		f.add(context, b)
	}
	label := strings.Join(strings.Fields(b.text), " ")
	if len(label) > maxContext {
		label, b.from = shortened(label, leadsIn(b)), nil
	}
	label = strings.TrimRight(label, ":：")
	if inside, bold := strings.CutPrefix(label, "**"); bold && strings.Index(inside, "**") == len(inside)-2 {
		label = strings.TrimRight(strings.TrimSuffix(inside, "**"), ":：")
	}
	b.text = label
	return append(slices.Clip(context), b)
}

// shortened keeps whole words of a long text: its end if that leads in to something, and otherwise its start.
func shortened(text string, keepEnd bool) string {
	if keepEnd {
		end := strings.ToValidUTF8(text[len(text)-maxContext:], "")
		if stop := strings.LastIndex(end, ". "); stop >= 0 {
			return end[stop+len(". "):]
		}
		return "..." + end[strings.Index(end, " ")+1:]
	}
	start := strings.ToValidUTF8(text[:maxContext], "")
	if space := strings.LastIndex(start, " "); space > 0 {
		start = start[:space]
	}
	return start + "..."
}

var reference = lazy(`\[([^\[\]]+)\]`)

// add makes a note of b, with its context before it and the definitions of its links after it.
func (f *file) add(context []block, b block) {
	if f.spent > maxGrowth {
		return
	}
	var path []string
	from := slices.Clone(b.from)
	for _, above := range context {
		path = append(path, above.text)
		from = append(from, above.from...)
	}
	var text strings.Builder
	switch {
	case len(path) == 0:
	case b.kind == code:
		text.WriteString(strings.Join(path, " > ") + ":\n")
	default:
		text.WriteString(strings.Join(path, " > ") + ": ")
	}
	text.WriteString(b.text)
	added := map[int]bool{}
	for _, used := range reference().FindAllStringSubmatch(text.String(), -1) {
		defined, found := f.definitions[strings.ToLower(used[1])]
		if found && !added[defined.number] {
			added[defined.number] = true
			text.WriteString("\n" + defined.text)
			from = append(from, lines{defined.number, defined.number})
		}
	}
	note := Note{Text: text.String(), Line: b.from[0].first, Number: b.number}
	for _, these := range from {
		for n := these.first; n <= these.last; n++ {
			f.accounted[n] = true
			note.Secrets = append(note.Secrets, f.findings[n]...)
		}
	}
	f.spend(len(note.Text))
	f.notes = append(f.notes, note)
}
