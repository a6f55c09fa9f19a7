package sailang

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
)

const (
	layoutHint   = "Write one KEY:VALUE a line, each key once; spec/record.md lists the keys in order. `saipost record new` does it for you."
	encodingHint = "Save the record as UTF-8 without a byte order mark."
)

// Parse reads a record and checks its id. It forgives CRLF line ends and a
// missing last one, so Bytes may differ from the input in those ways only.
func Parse(input []byte) (Record, error) {
	lines, err := splitLines(input)
	if err != nil {
		return Record{}, err
	}
	if lines[0] != marker {
		return Record{}, refusal.BadMarker.New("line 1 is not %s", marker)
	}
	var d draft
	for i, line := range lines[1:] {
		if err := d.readLine(i+2, line); err != nil {
			return Record{}, err
		}
	}
	if d.values[keyID] == "" {
		return Record{}, refusal.MissingField.New("the record has no ID").WithHint(layoutHint)
	}
	stated, ok := envelope.ParseHash(d.values[keyID])
	if !ok {
		return Record{}, refusal.BadID.New("%s is not %s", d.name(keyID), hashShape)
	}
	record, err := d.finish()
	if err == nil && record.id != stated {
		return Record{}, refusal.IDMismatch.New("%s is not the hash of the record, which is %s", d.name(keyID), record.id)
	}
	return record, err
}

// splitLines returns at least one line.
func splitLines(input []byte) ([]string, error) {
	if err := checkSize(input); err != nil {
		return nil, err
	}
	if bytes.HasPrefix(input, []byte("\xef\xbb\xbf")) {
		return nil, refusal.BOMPresent.New("line 1 starts with a byte order mark, which an editor may have added").WithHint(encodingHint)
	}
	lines := strings.Split(strings.TrimSuffix(strings.ReplaceAll(string(input), "\r\n", "\n"), "\n"), "\n")
	if i := slices.IndexFunc(lines, func(line string) bool { return !utf8.ValidString(line) }); i >= 0 {
		return nil, refusal.NotUTF8.New("line %d is not UTF-8", i+1).WithHint(encodingHint)
	}
	if i := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, "\r") }); i >= 0 {
		return nil, refusal.LoneCR.New("line %d holds a carriage return that does not end it", i+1)
	}
	if len(input) == 0 {
		return nil, refusal.EmptyInput.New("the record is empty")
	}
	return lines, nil
}

func (d *draft) readLine(number int, line string) error {
	name, value, found := strings.Cut(line, ":")
	field := key(slices.Index(keyNames[:], name))
	switch {
	case line == "":
		return refusal.BlankLine.New("line %d is empty", number)
	case !found:
		return refusal.MalformedField.New("line %d has no colon", number).WithHint(layoutHint)
	case !isKey(name):
		return refusal.BadKey.New("the key on line %d is not a capital letter followed by A-Z, 0-9 and _", number)
	case name == "INCENTIVE":
		return refusal.FieldRemoved.New("INCENTIVE on line %d is no longer a field of %s", number, marker)
	case name == "PCONF":
		return refusal.FieldReserved.New("PCONF on line %d is reserved", number)
	case field < 0:
		return refusal.UnknownField.New("line %d is no field of %s", number, marker).WithHint(layoutHint)
	case d.lines[field] != 0:
		return refusal.DuplicateField.New("%s is repeated on line %d", d.name(field), number).WithHint(layoutHint)
	}
	for later := field + 1; later < keyCount; later++ {
		if d.lines[later] != 0 {
			return refusal.FieldOrder.New("%s on line %d belongs before %s", name, number, d.name(later)).WithHint(layoutHint)
		}
	}
	d.values[field], d.lines[field] = value, number
	return d.checkText(field)
}

func isKey(name string) bool {
	return name != "" && 'A' <= name[0] && name[0] <= 'Z' && strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == ""
}
