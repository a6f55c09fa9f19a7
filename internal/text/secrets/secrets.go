// Package secrets finds credentials in bytes, and replaces them with markers.
// It says where a credential is, and never what it is.
//
// The scan goes by the shape of values, never by names alone, and leans towards silence
// because a false alarm blocks someone's work. A clean scan does not prove that there is no secret.
package secrets

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Version numbers the rules of redaction. Every marker names it.
const Version = 1

const (
	markerStart  = "[REDACTED:"
	mostRounds   = 4
	mostDescribe = 5
)

var markerShape = regexp.MustCompile(`^\[REDACTED:[a-z-]{1,24}:v[0-9]{1,3}\]`)

// Finding is where a credential is: data[Start:End], which begins on Line, from 1.
type Finding struct {
	Category string `json:"category"`
	Line     int    `json:"line"`
	Start    int    `json:"start"`
	End      int    `json:"end"`
}

// report takes one match from a detector.
type report func(category string, start, end int)

// The most telling detector comes first: it names the range where several overlap.
var detectors = []func([]byte, report){findPrivateKeys, findVendorTokens, findBearers, findURLPasswords, findAssignments, findFlags, findInPaths}

// Scan returns the credentials in data, in order and without overlaps.
// Data may be any bytes, and the time taken is linear in their number.
func Scan(data []byte) (findings []Finding) {
	start := 0
	for at := range occurrences(data, markerStart) {
		if marker := markerShape.Find(data[at:]); marker != nil {
			findings = scanRange(findings, data, start, at, 1)
			start = at + len(marker)
		}
	}
	findings = scanRange(findings, data, start, len(data), 1)
	line, counted := 1, 0
	for i, f := range findings {
		line += bytes.Count(data[counted:f.Start], []byte("\n"))
		findings[i].Line, counted = line, f.Start
	}
	return findings
}

// scanRange also scans each gap between its matches alone, which is how a gap
// is seen once markers surround it. So a redacted text always scans clean.
func scanRange(findings []Finding, data []byte, start, end, round int) []Finding {
	if start == end {
		return findings
	}
	matches := detect(data[start:end])
	switch {
	case len(matches) == 0:
		return findings
	case round == mostRounds:
		// Each removal has exposed another match. Taking all that is left keeps the scan linear.
		return append(findings, Finding{Category: matches[0].category, Start: start, End: end})
	}
	gap := start
	for _, m := range matches {
		findings = scanRange(findings, data, gap, start+m.start, round+1)
		gap = start + m.end
		findings = append(findings, Finding{Category: m.category, Start: start + m.start, End: gap})
	}
	return scanRange(findings, data, gap, end, round+1)
}

type match struct {
	category         string
	rank, start, end int
}

var colour = regexp.MustCompile(`^\x1b\[[0-9;]{0,32}[A-Za-z]`)

// uncoloured puts spaces where a terminal's codes were, since their last letter would join the word after.
func uncoloured(text []byte) []byte {
	if bytes.IndexByte(text, 0x1b) < 0 {
		return text
	}
	plain := bytes.Clone(text)
	for at := range occurrences(text, "\x1b[") {
		for i := range colour.Find(text[at:]) {
			plain[at+i] = ' '
		}
	}
	return plain
}

// unfolded gives a claim its line breaks again, in as many bytes, so that a key of several lines is found in one.
func unfolded(text []byte) []byte {
	const folded, unfolded = " ¶ ", "   \n"
	if !bytes.Contains(text, []byte(folded)) {
		return text
	}
	return bytes.ReplaceAll(text, []byte(folded), []byte(unfolded))
}

func detect(text []byte) []match {
	text = unfolded(uncoloured(text))
	var matches []match
	var rank int
	add := func(category string, start, end int) { matches = append(matches, match{category, rank, start, end}) }
	for rank = range detectors {
		detectors[rank](text, add)
	}
	slices.SortFunc(matches, func(a, b match) int { return cmp.Or(a.start-b.start, a.rank-b.rank) })
	merged := matches[:0]
	for _, m := range matches {
		if len(merged) == 0 || m.start >= merged[len(merged)-1].end {
			merged = append(merged, m)
			continue
		}
		last := &merged[len(merged)-1]
		last.end = max(last.end, m.end)
		if m.rank < last.rank {
			last.category, last.rank = m.category, m.rank
		}
	}
	return merged
}

// Redact returns a copy of data with a marker, such as
// [REDACTED:github-token:v1], in place of each finding that Scan gave for it.
func Redact(data []byte, findings []Finding) []byte {
	redacted := make([]byte, 0, len(data))
	kept := 0
	for _, f := range findings {
		redacted = append(redacted, data[kept:f.Start]...)
		redacted = fmt.Appendf(redacted, "%s%s:v%d]", markerStart, f.Category, Version)
		kept = f.End
	}
	return append(redacted, data[kept:]...)
}

// Describe lists the first few findings for a message, and counts the rest.
func Describe(findings []Finding) string {
	var parts []string
	for _, f := range findings[:min(len(findings), mostDescribe)] {
		parts = append(parts, fmt.Sprintf("%s on line %d", f.Category, f.Line))
	}
	if rest := len(findings) - len(parts); rest > 0 {
		parts = append(parts, fmt.Sprintf("and %d more", rest))
	}
	return strings.Join(parts, ", ")
}
