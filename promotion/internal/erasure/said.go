package erasure

import (
	"cmp"
	"encoding/json"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/text/exactjson"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/decision"
	"github.com/saipost/saipost/promotion/internal/magpie"
	"github.com/saipost/saipost/promotion/internal/shape"
)

// contents gives the content that can be read.
type contents func(envelope.Hash) ([]byte, bool)

// said is all that people wrote in an entry.
type said struct {
	main   string   // its text or its bytes; for an entry without those, its reason
	beside []string // its reason, its patch and the like
}

func saidIn(e promotion.Entry, get contents) (s said) {
	var words promotion.Words
	if data, held := get(e.Words); held {
		words, _ = exactjson.Unmarshal[promotion.Words](data) // checked at the gate, as is all below
	}
	data, _ := get(Body(e))
	switch {
	case Body(e) == e.Words:
		return said{words.Reason, []string{words.Override}}
	case e.From(promotion.FromMagpie):
		p, _ := magpie.Read(data)
		s = said{p.Words(), shape.Strings(data)}
	case e.From(promotion.FromStratum):
		event, _ := decision.ParseStratum(data)
		narrative, _ := event.Words()
		s = said{*cmp.Or(narrative, new("")), shape.Strings(data)}
	case promotion.OfAView(e):
		prose, _ := exactjson.Unmarshal[promotion.Prose](data)
		rest, _ := json.Marshal([]any{prose.Shadow, prose.Patch, prose.Run})
		s = said{prose.Text, shape.Strings(rest)}
	case e.Is(promotion.Claim):
		record, _ := sailang.Parse(data)
		s = said{record.Fields().Claim, []string{string(data)}}
	default:
		s.main = string(data)
	}
	s.beside = append(s.beside, words.Reason, words.Override)
	return s
}

// Body returns the content that holds what an entry is there to say.
func Body(e promotion.Entry) envelope.Hash {
	var line, content envelope.Hash
	if e.Import != nil {
		line = e.Import.Line
	}
	if e.Record != nil {
		content = e.Record.Content
	}
	return cmp.Or(line, content, e.Words)
}

// isProse reports whether e is a memory, a decision or a change to a document.
func isProse(e promotion.Entry) bool {
	return e.Is(promotion.Memory) || e.Is(promotion.Decision) || e.Is(promotion.Document)
}
