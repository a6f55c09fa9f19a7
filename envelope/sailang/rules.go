package sailang

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
)

const (
	timeLayout = "2006-01-02T15:04:05Z"
	hashShape  = "sha256: and 64 lower-case hex digits"
)

var (
	sourceClasses = []string{"HUMAN", "FS", "NET", "TEST", "LOG", "GIT", "AGENT", "PROTO", "UNKNOWN"}
	types         = []string{"OBS", "MEM", "INT"}
	rungs         = []string{"U0", "U1", "U2", "U3", "U4"}
	grades        = []string{"HIGH", "MED", "LOW"}

	// fieldNames has the names that Fields uses, where they are not the key's own.
	fieldNames = [keyCount]string{
		keySource: "source", keySubject: "subject", keyEvidence: "evidence", keyRung: "rung",
		keyInterest: "interest_refs", keyConflicts: "conflicts",
	}
	missingHints = [keyCount]string{
		keyKind:     kindHint,
		keySource:   "Say where the claim came from, as in AGENT:alice or TEST:unit.",
		keyClaim:    "Say what is claimed, in one line.",
		keyType:     "Say how it is known: OBS (observed), MEM (remembered) or INT (interpreted).",
		keyFalsify:  "Say what would show the hypothesis to be wrong.",
		keyEvidence: "List the hashes of the evidence, or write EV:0 if there is none.",
		keyRung:     "Give a rung from U0 to U4. Without evidence, give U0 or U1.",
		keyCreated:  "Say when the record was written, as in 2026-01-31T09:30:00Z.",
	}
)

// draft is a record that is still to be checked.
type draft struct {
	values values
	lines  [keyCount]int // where each field was read; 0 for one that was not
}

// name points a reader at a field, without showing its value.
func (d *draft) name(field key) string {
	switch {
	case d.lines[field] != 0:
		return fmt.Sprintf("%s on line %d", keyNames[field], d.lines[field])
	case fieldNames[field] != "":
		return fmt.Sprintf("%s (%s)", keyNames[field], fieldNames[field])
	}
	return keyNames[field]
}

func (d *draft) kind() Kind { return Kind(d.values[keyKind]) }

// checkText holds one value to the rules that all share.
func (d *draft) checkText(field key) error {
	switch value := d.values[field]; {
	case value == "":
		return refusal.EmptyValue.New("%s is empty", d.name(field))
	case !utf8.ValidString(value):
		return refusal.NotUTF8.New("%s is not UTF-8", d.name(field)).WithHint("Convert the text to UTF-8.")
	case trim(value) != value:
		return refusal.ValueWhitespace.New("%s starts or ends with white space", d.name(field))
	case strings.ContainsFunc(value, isControl):
		return refusal.ValueControlChar.New("%s holds a line break, a tab or another control character", d.name(field))
	}
	return nil
}

// finish applies the rules about meaning. Their order is part of the format.
func (d *draft) finish() (Record, error) {
	err := cmp.Or(
		d.require(keyKind), d.require(keySource), d.require(keyClaim), d.require(keyCreated),
		d.checkKind(),
		d.checkSource(),
		d.checkFieldsOfKind(),
		d.checkType(),
		d.checkSubject(),
		d.checkRung(),
		d.checkList(keyEvidence), d.checkList(keyInterest),
		d.checkHash(keyConflicts), d.checkHash(keyRefutes), d.checkHash(keySupports),
		d.checkGrade(keyDirectness), d.checkGrade(keyIndependence), d.checkGrade(keyIntegrity),
		d.checkTimes(),
	)
	if err != nil {
		return Record{}, err
	}
	return identify(d.values)
}

func (d *draft) require(field key) error {
	if d.values[field] == "" {
		return refusal.MissingField.New("the %s has no %s", cmp.Or(d.kind().Word(), "record"), d.name(field)).WithHint("%s", missingHints[field])
	}
	return nil
}

func (d *draft) checkKind() error {
	switch {
	case d.kind() == "D":
		return refusal.KindDeferred.New("%s is a kind that %s sets aside for later", d.name(keyKind), marker)
	case d.kind().Word() == "":
		return refusal.BadKind.New("%s is not a kind of record", d.name(keyKind)).WithHint(kindHint)
	}
	return nil
}

func (d *draft) checkSource() error {
	switch class, id, _ := strings.Cut(d.values[keySource], ":"); {
	case !slices.Contains(sourceClasses, class):
		return refusal.BadSrc.New("%s does not start with a class of source", d.name(keySource))
	case d.kind() == Observation && id == "":
		return refusal.ObservationChannelMissing.New("%s has no id after its class, which an observation needs", d.name(keySource))
	}
	return nil
}

func (d *draft) checkFieldsOfKind() error {
	for field := range keyCount {
		if d.kind().requires(field) && d.values[field] == "" {
			return d.require(field)
		}
	}
	for field := range keyCount {
		if !d.kind().allows(field) && d.values[field] != "" {
			return refusal.FieldForbiddenForKind.New("%s is not allowed in any %s", d.name(field), d.kind().Word())
		}
	}
	return nil
}

func (d *draft) checkType() error {
	switch value := d.values[keyType]; {
	case value != "" && !slices.Contains(types, value):
		return refusal.BadType.New("%s is not OBS, MEM or INT", d.name(keyType))
	case d.kind() == Observation && value != "OBS":
		return refusal.BadType.New("%s must be OBS in an observation", d.name(keyType))
	}
	return nil
}

func (d *draft) checkSubject() error {
	if strings.ContainsFunc(d.values[keySubject], isSpace) {
		return refusal.BadSubj.New("%s holds white space", d.name(keySubject))
	}
	return nil
}

func (d *draft) checkRung() error {
	value := d.values[keyRung]
	switch height := slices.Index(rungs, value); {
	case value == "":
		return nil
	case value == "C" || value == "D":
		return refusal.LedgerVerdictInRecord.New("%s is a verdict, which only a ledger can give", d.name(keyRung))
	case height < 0:
		return refusal.BadStatus.New("%s is not a rung", d.name(keyRung))
	case d.kind() == Hypothesis && height > 3:
		return refusal.RungAboveKindCeiling.New("%s is above U3, the highest rung for a hypothesis", d.name(keyRung))
	case d.values[keyEvidence] == noEvidence && height > 1:
		return refusal.RungWithoutEvidence.New("%s is above U1, but the record cites no evidence", d.name(keyRung))
	}
	return nil
}

func (d *draft) checkList(field key) error {
	value := d.values[field]
	if value == "" || field == keyEvidence && value == noEvidence {
		return nil
	}
	items := strings.Split(value, ",")
	seen := make(map[string]bool)
	for i, item := range items {
		if seen[item] {
			return refusal.DuplicateRef.New("item %d of %s repeats an earlier one", i+1, d.name(field))
		}
		seen[item] = true
	}
	for i, item := range items {
		if _, ok := envelope.ParseHash(item); !ok {
			return refusal.BadRef.New("item %d of %s is not %s", i+1, d.name(field), hashShape).WithHint("Give whole hashes, joined by commas with no spaces.")
		}
	}
	return nil
}

func (d *draft) checkHash(field key) error {
	if _, ok := envelope.ParseHash(d.values[field]); !ok && d.values[field] != "" {
		return refusal.BadRef.New("%s is not %s", d.name(field), hashShape).WithHint("Give the whole id of exactly one record.")
	}
	return nil
}

func (d *draft) checkGrade(field key) error {
	if value := d.values[field]; value != "" && !slices.Contains(grades, value) {
		return refusal.BadGrade.New("%s is not a grade", d.name(field))
	}
	return nil
}

func (d *draft) checkTimes() error {
	const shape = "a real time of the form YYYY-MM-DDTHH:MM:SSZ"
	switch freshness := d.values[keyFreshness]; {
	case !isUTC(d.values[keyCreated]):
		return refusal.BadUTC.New("%s is not %s", d.name(keyCreated), shape)
	case freshness != "" && freshness != "STALE" && !isUTC(freshness):
		return refusal.BadUTC.New("%s is neither STALE nor %s", d.name(keyFreshness), shape)
	}
	return nil
}

// isUTC writes the time back, because time.Parse takes more than one spelling of it.
func isUTC(text string) bool {
	t, err := time.Parse(timeLayout, text)
	return err == nil && t.Year() > 0 && t.Format(timeLayout) == text
}

func isSpace(r rune) bool { return unicode.IsSpace(r) || 0x1c <= r && r <= 0x1f }

func isControl(r rune) bool { return unicode.IsControl(r) || r == 0x2028 || r == 0x2029 || r == 0xfeff }

func trim(text string) string { return strings.TrimFunc(text, isSpace) }
