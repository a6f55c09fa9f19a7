package sailang

import (
	"cmp"
	"strings"
	"time"

	"github.com/saipost/saipost/envelope"
)

// WithDefaults tidies what a person typed and fills in what they left out, so
// that a claim alone is enough for Build. The seat may be empty. It drops no
// field that was given: Build still refuses one that the kind forbids.
func (f Fields) WithDefaults(seat string, now time.Time) Fields {
	for _, text := range []*string{&f.Source, &f.Subject, &f.Claim, &f.Falsify} {
		*text = trim(*text)
	}
	f.Claim, f.Falsify = oneLine(f.Claim), oneLine(f.Falsify)
	f.Subject = strings.Join(strings.FieldsFunc(f.Subject, isSpace), "-")
	for _, word := range []*string{&f.Type, &f.Rung, &f.Directness, &f.Independence, &f.Integrity, &f.Freshness} {
		*word = strings.ToUpper(trim(*word))
	}
	f.Evidence = distinct(f.Evidence)
	f.Kind = f.usualKind()
	f.Source = f.usualSource(seat)
	if !f.dated() {
		f.Created = now.UTC().Truncate(time.Second)
	}
	if f.Kind.assessed() {
		usualType, usualRung := "OBS", "U1"
		if f.Kind == Hypothesis {
			usualType = "INT"
		}
		if len(f.Evidence) > 0 {
			usualRung = "U2"
		}
		f.Type, f.Rung = cmp.Or(f.Type, usualType), cmp.Or(f.Rung, usualRung)
	}
	return f
}

// lineBreaks writes what a value cannot hold as what it can.
var lineBreaks = strings.NewReplacer("\r\n", " ¶ ", "\n", " ¶ ", "\r", " ¶ ", "\u2028", " ¶ ", "\u2029", " ¶ ", "\t", " ")

// oneLine keeps every line of a report in the claim, so that what is promoted is all that was said.
func oneLine(text string) string { return lineBreaks.Replace(text) }

// usualKind reads a kind as people type it: its letter or its word, in any case.
func (f Fields) usualKind() Kind {
	typed := trim(string(f.Kind))
	for kind, word := range kindWords {
		if strings.EqualFold(typed, string(kind)) || strings.EqualFold(typed, word) {
			return kind
		}
	}
	switch {
	case typed != "":
		return Kind(typed) // for Build to refuse
	case f.Falsify != "":
		return Hypothesis
	}
	return Fact
}

func (f Fields) usualSource(seat string) string {
	switch class, _, _ := strings.Cut(f.Source, ":"); {
	case f.Source != "":
		return strings.ToUpper(class) + f.Source[len(class):]
	case seat != "":
		return "AGENT:" + seat
	case f.Kind == Observation:
		return "UNKNOWN:unstated"
	}
	return "UNKNOWN"
}

// distinct keeps the first of each hash, and leaves its argument as it was.
func distinct(hashes []envelope.Hash) (kept []envelope.Hash) {
	seen := make(map[envelope.Hash]bool, len(hashes))
	for _, hash := range hashes {
		if !seen[hash] {
			seen[hash], kept = true, append(kept, hash)
		}
	}
	return kept
}
