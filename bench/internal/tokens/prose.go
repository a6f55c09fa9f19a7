package tokens

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/sailang"
)

// The baseline was fixed before anything was measured. Any change to it changes every ratio.

var (
	chain     = regexp.MustCompile(`^[A-Z0-9_]+(>[A-Z0-9_]+)*$`)
	chainWord = strings.NewReplacer("_", " ", ">", " causes ")
	knownBy   = map[string]string{"OBS": "observed", "MEM": "remembered", "INT": "inferred"}
)

// prose says in plain sentences what a message and its record say, each thing once. It writes hashes with spell.
func prose(id envelope.Hash, from string, record sailang.Record, spell func(envelope.Hash) string) string {
	f := record.Fields()
	var b strings.Builder
	say := func(lead, value string) {
		if value != "" {
			b.WriteString(lead + value)
		}
	}
	spellAll := func(hashes ...envelope.Hash) string {
		var spelt []string
		for _, hash := range hashes {
			spelt = append(spelt, spell(hash))
		}
		return strings.Join(spelt, " and ")
	}
	fmt.Fprintf(&b, "Message %s from %s is %s %s", spell(id), from, f.Kind.Word(), spell(record.ID()))
	say(" about ", f.Subject)
	say(", ", knownBy[f.Type])
	if f.Source != "AGENT:"+from {
		say(", source ", f.Source)
	}
	say(", written ", f.Created.Format(time.DateTime))
	say(": ", plainClaim(f.Claim))
	say(". False if ", f.Falsify)
	say(". Status ", f.Rung)
	if say(", evidence ", spellAll(f.Evidence...)); f.Rung != "" && len(f.Evidence) == 0 {
		say(", ", "no evidence")
	}
	say(", directness ", strings.ToLower(f.Directness))
	say(", independence ", strings.ToLower(f.Independence))
	say(", integrity ", strings.ToLower(f.Integrity))
	say(", freshness ", f.Freshness)
	say(", interests ", spellAll(f.InterestRefs...))
	for i, target := range []*envelope.Hash{f.Conflicts, f.Refutes, f.Supports} {
		if target != nil {
			say([]string{". Conflicts with ", ". Refutes ", ". Supports "}[i], spell(*target))
		}
	}
	return b.String() + ".\n"
}

// plainClaim gives a chain in its atoms' own words, which are shorter than a dictionary's phrases.
func plainClaim(claim string) string {
	if chain.MatchString(claim) {
		return chainWord.Replace(strings.ToLower(claim))
	}
	return claim
}
