package promotion

import (
	"cmp"
	"reflect"
	"slices"
	"unicode/utf8"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/exactjson"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/promotion/decision"
	"github.com/saipost/saipost/promotion/document"
	"github.com/saipost/saipost/promotion/internal/shape"
	"github.com/saipost/saipost/promotion/recall"
)

// maxCited is the most evidence that a decision cites, and the most sources of a memory.
const maxCited = 256

// OfAView reports whether e is a record of decisions, documents or memories.
func OfAView(e Entry) bool {
	return slices.ContainsFunc([]Class{Decision, Authorship, Document, Rule, Memory}, e.Is)
}

// inspectView builds the record again from the members that its class has, so that any other shows.
func inspectView(e Entry, contents Contents) (err error) {
	imports := e.Is(Decision) && (e.From(FromStratum) || e.From(FromFork)) || e.Is(Memory) && e.From(FromMemories)
	if e.Import != nil && (!imports || (e.Import.Line != none) != e.From(FromStratum)) {
		return malformed(e, "is imported from no format that this version knows")
	}
	r := *e.Record
	want, fits := Record{Class: r.Class, Content: r.Content, Size: r.Size}, r.Content != none && r.Base >= 0
	switch {
	case e.From(FromStratum):
		want, fits = Record{Class: r.Class, Name: r.Name, Event: r.Event}, r.Name != "" && r.Event != nil && r.Event.Author == "" && e.Import.Hash == e.Import.Line
		if line, present := contents.Get(e.Import.Line); present {
			var event decision.Stratum
			event, err = decision.ParseStratum(line)
			want = stratumRecord(event)
		}
	case e.From(FromFork):
		want.Name, want.Event, fits = r.Name, r.Event, r.Name != "" && r.Event != nil
	case e.Is(Decision):
		if fits = fits && r.Event != nil && r.Event.Decides() && (r.Event.Birth == decision.Asserted || r.Event.Birth == decision.Pending); fits {
			want.Grounds, want.Event = r.Grounds, &decision.Event{Type: r.Event.Type, Birth: r.Event.Birth, Target: r.Event.Target, Refs: r.Event.Refs}
			err = checkCount(len(r.Event.Refs))
		}
	case e.Is(Authorship):
		if want, fits = (Record{Class: r.Class, Digest: r.Digest, Map: r.Map}), r.Map != nil && r.Digest != none; fits {
			err = r.Map.Check()
		}
	case e.Is(Document):
		want.Base, want.Length = r.Base, r.Length
		want.Name, err = document.ParseName(r.Name)
	case e.Is(Rule):
		want, fits = Record{Class: r.Class, Base: r.Base, Rule: r.Rule}, r.Rule != nil && r.Rule.MaxLength >= 0
		want.Name, err = document.ParsePattern(r.Name)
	default:
		m := r.Memory
		if fits = fits && m != nil && (m.Class == recall.Semantic || m.Class == recall.Episodic && m.Sources == nil) && (r.Name == "") == (r.Base == 0) &&
			(r.Base == 0 && e.Import == nil || m.Sources == nil && !m.Merge) && (r.Base == 0 || e.Import == nil) &&
			(m.IDs == nil || e.Import != nil && len(m.IDs) <= recall.MaxIDs); fits {
			want.Name, want.Base, want.Memory, err = r.Name, r.Base, m, cmp.Or(checkCount(len(m.Sources)), when.Check(m.Expires))
		}
	}
	if err == nil && (!fits || !reflect.DeepEqual(r, want)) {
		err = malformed(e, "lacks a member, or has one that its class may not")
	}
	if err != nil {
		return err
	}
	return inspectProse(e, contents)
}

func checkCount(cited int) error {
	if cited > maxCited {
		return refusal.ContentOversize.New("at most %d things can be cited, not %d", maxCited, cited).WithHint("Cite those that matter.")
	}
	return nil
}

func inspectProse(e Entry, contents Contents) error {
	data, present := contents.Get(e.Record.Content)
	if !present {
		return nil
	}
	p, canonical := exactjson.Decode[Prose](data)
	switch isDocument := e.Is(Document); {
	case !canonical || len(data) != e.Record.Size || isDocument && utf8.RuneCountInString(p.Text) != e.Record.Length ||
		p.Shadow != nil && !e.Is(Decision) || p.Patch != nil && !isDocument || p.Quote != nil && p.Patch == nil || p.Vector != nil && !e.Is(Memory):
		return malformed(e, "does not fit its content")
	case !originFits(e, p.Origin):
		return malformed(e, "does not fit the origin in its content")
	case len(p.Run) > 256 || len(data) > 16*document.MaxText || !isDocument && len(data) > document.MaxText:
		return refusal.ContentOversize.New("what goes with the text of the %s is too long", e.Type()).WithHint("Shorten it.")
	case !isDocument && e.Import == nil && (blank(p.Text) || len(p.Text) > recall.MaxText):
		return refusal.BadText.New("a %s is a text of 1 to %d bytes", e.Type(), recall.MaxText).WithHint("Say it in a few sentences, and give the rest as evidence.")
	case p.Shadow != nil && p.Shadow.Certainty != nil && e.Import == nil && (*p.Shadow.Certainty < 0 || *p.Shadow.Certainty > 1):
		return refusal.BadEntry.New("a certainty is from 0 to 1").WithHint("For 80%% give 0.8.")
	}
	return cmp.Or(shape.Text(p.Text), shape.Vector(p.Vector))
}

// stringsIn returns every string of a JSON value. That of the member "text" is first.
func stringsIn(data []byte) []string {
	prose, _ := exactjson.Unmarshal[Prose](data) // an imported event has no text
	others := slices.DeleteFunc(shape.Strings(data), func(text string) bool { return text == prose.Text })
	return append([]string{prose.Text}, others...)
}
