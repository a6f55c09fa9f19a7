package legacy

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/saipost/saipost/internal/refusal"
)

// Parse reads a packet. It repairs nothing: what it accepts is exactly what
// Build would write. A refusal names the line, and never quotes it.
func Parse(data []byte) (Packet, error) {
	if len(data) > MaxPacket {
		return Packet{}, refusal.LegacyPacketOversize.New("the account is over %d bytes", MaxPacket)
	}
	text := string(data)
	if err := checkEncoding(text); err != nil {
		return Packet{}, err
	}
	v, err := split(text)
	if err != nil {
		return Packet{}, err
	}
	fields, err := v.read(func(f field) string { return fmt.Sprintf("%s on line %d", f, f.line()) })
	if err != nil {
		return Packet{}, err
	}
	return Packet{text, fields}, nil
}

// line counts from 1, which is the marker's line.
func (f field) line() int { return int(f) + 2 }

func checkEncoding(text string) error {
	lineAt := func(offset int) int { return strings.Count(text[:offset], "\n") + 1 }
	stray := strings.IndexAny(text, "\r\x00")
	switch {
	case text == "":
		return refusal.LegacyNoncanonical.New("the account is empty").WithHint("`saipost legacy write` makes one.")
	case strings.HasPrefix(text, "\ufeff"):
		return refusal.LegacyNoncanonical.New("the account starts with a byte order mark (BOM)")
	case stray >= 0 && (strings.HasPrefix(text, "\xff\xfe") || strings.HasPrefix(text, "\xfe\xff")):
		return refusal.LegacyNoncanonical.New("the account starts with the byte order mark (BOM) of UTF-16")
	case stray >= 0 && strings.HasPrefix(text[stray:], "\r\n"):
		return refusal.LegacyNoncanonical.New("line %d ends in CRLF, not LF", lineAt(stray))
	case stray >= 0 && text[stray] == '\r':
		return refusal.LegacyNoncanonical.New("line %d holds a carriage return (CR)", lineAt(stray))
	case stray >= 0:
		return refusal.LegacyNoncanonical.New("line %d holds a NUL", lineAt(stray))
	case !strings.HasSuffix(text, "\n"):
		return refusal.LegacyNoncanonical.New("line %d, the last, does not end in LF", lineAt(len(text)))
	}
	number := 0
	for line := range strings.Lines(text) {
		number++
		if !utf8.ValidString(line) {
			return refusal.LegacyBadUTF8.New("line %d is not UTF-8", number)
		}
	}
	return nil
}

// split checks the layout of text, which ends in LF, and returns its values unchecked.
func split(text string) (v values, err error) {
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	if lines[0] != marker {
		return v, refusal.LegacyBadFormat.New("line 1 is not %s", marker)
	}
	if lines = lines[1:]; len(lines) != len(v) {
		return v, refusal.LegacyFieldSet.New("the account has %d lines, not %d: %s", len(lines)+1, len(v)+1, firstDeparture(lines))
	}
	for want := range fieldCount {
		name, value, found := strings.Cut(lines[want], ":")
		switch got := field(slices.Index(names[:], name)); {
		case !found:
			return v, refusal.LegacyFieldSet.New("line %d has no colon; %s belongs there", want.line(), want)
		case got < 0:
			return v, refusal.LegacyUnknownField.New("line %d names no field of %s; %s belongs there", want.line(), marker, want)
		case got < want:
			return v, refusal.LegacyDuplicateField.New("line %d repeats %s; %s belongs there", want.line(), got, want)
		case got > want:
			return v, refusal.LegacyFieldOrder.New("line %d is %s; %s belongs there", want.line(), got, want)
		}
		v[want] = value
	}
	return v, nil
}

// firstDeparture says where too many or too few field lines leave the layout.
func firstDeparture(lines []string) string {
	for want := range fieldCount {
		if int(want) == len(lines) || !strings.HasPrefix(lines[want], names[want]+":") {
			return fmt.Sprintf("%s belongs on line %d", want, want.line())
		}
	}
	return fmt.Sprintf("nothing may follow %s on line %d", created, created.line())
}
