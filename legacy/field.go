package legacy

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
)

const (
	marker     = "LEG1"
	unverified = "UNVERIFIED"
	noEvidence = "0"
	timeLayout = "2006-01-02T15:04:05Z"

	maxSubject  = 128
	maxValue    = 4096
	maxEvidence = 56 // as many hashes as fit in maxValue, with their commas
)

// field is a place in the packet, counted from the line after the marker.
type field int

const (
	subject field = iota
	scope
	worked
	workedEvidence
	failed
	failedEvidence
	misleading
	misleadingEvidence
	watch
	watchEvidence
	watchStatus
	created
	fieldCount
)

var names = [fieldCount]string{
	subject: "SUBJECT", scope: "OBSERVED_SCOPE",
	worked: "WHAT_WORKED", workedEvidence: "WHAT_WORKED_EVIDENCE",
	failed: "WHAT_FAILED", failedEvidence: "WHAT_FAILED_EVIDENCE",
	misleading: "WHAT_LOOKED_RIGHT_BUT_WAS_WRONG", misleadingEvidence: "WHAT_WRONG_EVIDENCE",
	watch: "WATCH_NEXT", watchEvidence: "WATCH_NEXT_EVIDENCE", watchStatus: "WATCH_NEXT_STATUS",
	created: "CREATED",
}

func (f field) String() string { return names[f] }

// evidence returns the field that holds the evidence for a section's text.
func (f field) evidence() field { return f + 1 }

// values holds what follows the colon on each line.
type values [fieldCount]string

// lines renders the fields from first to last.
func (v *values) lines(first, last field) string {
	var b strings.Builder
	for f := first; f <= last; f++ {
		b.WriteString(names[f] + ":" + v[f] + "\n")
	}
	return b.String()
}

// read checks every value, in the order that the format fixes. label names a field in a refusal.
func (v *values) read(label func(field) string) (f Fields, err error) {
	f.Subject, f.Scope = v[subject], v[scope]
	for text, section := range f.sections {
		section.Text = v[text]
		if section.Evidence, err = readEvidence(label(text.evidence()), v[text.evidence()], text == watch); err != nil {
			return Fields{}, err
		}
	}
	err = cmp.Or(checkSubject(label(subject), f.Subject), checkText(label(scope), f.Scope, maxValue))
	for text, section := range f.sections {
		err = cmp.Or(err, checkText(label(text), section.Text, maxValue))
	}
	if err != nil {
		return Fields{}, err
	}
	for text, section := range f.sections {
		if n := len(section.Evidence); n > maxEvidence {
			return Fields{}, refusal.LegacyFieldOversize.New("%s cites %d hashes, and the limit is %d", label(text.evidence()), n, maxEvidence).
				WithHint("Cite the hashes that matter most, or the hash of a list of them.")
		}
	}
	if v[watchStatus] != unverified {
		return Fields{}, refusal.LegacyBadWatchStatus.New("%s is not %s", label(watchStatus), unverified)
	}
	var ok bool
	if f.Created, ok = parseStamp(v[created]); !ok {
		return Fields{}, refusal.LegacyBadCreated.New("%s is not a real time of the form YYYY-MM-DDTHH:MM:SSZ, from the year 1000 on", label(created))
	}
	return f, nil
}

func readEvidence(label, value string, optional bool) (refs []envelope.Hash, err error) {
	if value == noEvidence && optional {
		return nil, nil
	}
	if value == noEvidence || value == "" {
		return nil, refusal.LegacyEvidenceRequired.New("%s cites no evidence", label)
	}
	for text := range strings.SplitSeq(value, ",") {
		ref, ok := envelope.ParseHash(text)
		if !ok {
			return nil, refusal.LegacyBadEvidenceRef.New("item %d of %s is not a hash", len(refs)+1, label)
		}
		refs = append(refs, ref)
	}
	distinct := slices.Compact(slices.SortedFunc(slices.Values(refs), compareHashes))
	if len(distinct) < len(refs) {
		return nil, refusal.LegacyDuplicateEvidence.New("%s cites a hash twice", label)
	}
	if !slices.Equal(distinct, refs) {
		return nil, refusal.LegacyEvidenceOrder.New("the hashes of %s are not in ascending order", label)
	}
	return refs, nil
}

func checkSubject(label, name string) error {
	if err := checkText(label, name, maxSubject); err != nil {
		return refusal.From(err).WithHint("%s", refusal.LegacyBadSubject.New("").Hint)
	}
	if name[0] == '-' {
		return refusal.LegacyBadSubject.New("%s starts with a hyphen", label)
	}
	if rest := strings.TrimLeft(name, "abcdefghijklmnopqrstuvwxyz0123456789-"); rest != "" {
		return refusal.LegacyBadSubject.New("character %d of %s is not a lower-case ASCII letter, a digit or a hyphen", len(name)-len(rest)+1, label)
	}
	return nil
}

func checkText(label, text string, limit int) error {
	switch {
	case text == "":
		return refusal.LegacyEmptyField.New("%s is empty", label)
	case strings.ContainsAny(text, "\n\r\x00"):
		return refusal.LegacyMultilineField.New("%s holds a line break or a NUL", label)
	case !utf8.ValidString(text):
		return refusal.LegacyBadUTF8.New("%s is not UTF-8", label)
	case len(text) > limit:
		return refusal.LegacyFieldOversize.New("%s is %d bytes, and the limit is %d", label, len(text), limit)
	}
	return nil
}

func stamp(t time.Time) string { return t.UTC().Format(timeLayout) }

// parseStamp accepts only what stamp writes. SAIMAIL on Linux cannot read a
// year before 1000, and refusing those also refuses a time that was never set.
func parseStamp(text string) (t time.Time, ok bool) {
	t, err := time.Parse(timeLayout, text)
	return t, err == nil && t.Year() >= 1000 && stamp(t) == text
}
