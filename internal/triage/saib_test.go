package triage

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/refusal"
)

// The product exchanges no batches. This reader and writer let the vectors, which are batches, test its frames.

// The refusals of a batch.
const (
	BadBatch                refusal.Code = "BAD_BATCH"
	ProfileNotAccepted      refusal.Code = "PROFILE_NOT_ACCEPTED"
	BatchOversize           refusal.Code = "BATCH_OVERSIZE"
	BadProfileID            refusal.Code = "BAD_PROFILE_ID"
	ProfileMismatch         refusal.Code = "PROFILE_MISMATCH"
	BatchTooManyDefinitions refusal.Code = "BATCH_TOO_MANY_DEFINITIONS"
	BatchLineOversize       refusal.Code = "BATCH_LINE_OVERSIZE"
	BadFrame                refusal.Code = "BAD_FRAME"
	NonCanonicalEncoding    refusal.Code = "NON_CANONICAL_ENCODING"
	BadAliasDef             refusal.Code = "BAD_ALIAS_DEF"
	DuplicateAlias          refusal.Code = "DUPLICATE_ALIAS"
)

func refusedAs(t *testing.T, err error, code refusal.Code) {
	t.Helper()
	if !errors.Is(err, code) {
		t.Fatalf("got %v, want %s", err, code)
	}
}

// The limits of a batch. Sizes are in code points, with CRLF counted as one.
const (
	maxBatch       = 8 << 20
	maxDefinitions = 100_000
)

// batch is a SAIB batch that met every rule.
type batch struct {
	profile sailang.Profile
	views   []decoded
	aliases []sailang.Alias
}

// WriteBatch returns the frames of records as one SAIB batch, or the refusal
// that a reader would give it. Without aliases, no reader can see that a frame
// refers to a record that it watches.
func WriteBatch(p sailang.Profile, records []sailang.Record, withAliases bool) ([]byte, error) {
	if err := checkLoaded(p); err != nil {
		return nil, err
	}
	var names *aliases
	if withAliases {
		names = newAliases()
	}
	var frames []byte
	for _, record := range records {
		frames = fmt.Appendln(frames, frameOf(p, record.Fields(), names))
		if len(frames) > utf8.UTFMax*maxBatch {
			return nil, batchOversize()
		}
	}
	var defined []sailang.Alias
	if withAliases {
		defined = names.defined
	}
	text := fmt.Appendf(nil, "%s|P:%s|N:%d|D:%d\n", marker(p.FrameVersion()), p.ID(), len(records), len(defined))
	for _, alias := range defined {
		text = fmt.Appendf(text, "DEF %s=%s\n", alias.Name, alias.Target)
	}
	text = append(text, frames...)
	if _, err := readBatch(p, text); err != nil {
		return nil, err
	}
	return text, nil
}

func marker(frames int) string { return "SAIB" + strconv.Itoa(frames) }

func batchOversize() error {
	return BatchOversize.New("the batch is over %d characters", maxBatch)
}

// header is line 1 of a batch, with its marker and profile id still to be checked.
type header struct {
	marker, profile     string
	frames, definitions uint64
}

func parseHeader(text []byte) (h header, ok bool) {
	line, _, _ := bytes.Cut(text, []byte("\n"))
	parts := strings.SplitN(strings.TrimSuffix(string(line), "\r"), bar, 5)
	if len(parts) != 4 {
		return h, false
	}
	var hasProfile, hasFrames, hasDefinitions bool
	h.marker = parts[0]
	h.profile, hasProfile = strings.CutPrefix(parts[1], "P:")
	h.frames, hasFrames = parseCount(parts[2], "N:")
	h.definitions, hasDefinitions = parseCount(parts[3], "D:")
	return h, hasProfile && hasFrames && hasDefinitions
}

func parseCount(part, label string) (uint64, bool) {
	digits, found := strings.CutPrefix(part, label)
	count, _ := strconv.ParseUint(digits, 10, 64) // too many digits give the largest count, which is over every limit
	return count, found && isDigits(digits)
}

func badHeader() error {
	return BadBatch.New("line 1 is not SAIB4 or SAIB3, then |P:<profile id>|N:<frames>|D:<definitions>")
}

// readAccepted reads a batch under the accepted profile that it names.
func readAccepted(text []byte, accepted []sailang.Profile) (batch, error) {
	h, ok := parseHeader(text)
	id, isHash := envelope.ParseHash(h.profile)
	if !ok || !isHash || h.marker != marker(4) && h.marker != marker(3) {
		return batch{}, badHeader()
	}
	for _, p := range accepted {
		if p.ID() == id {
			return readBatch(p, text)
		}
	}
	return batch{}, ProfileNotAccepted.New("the batch's profile, %s, is not among those accepted", id)
}

// readBatch reads a batch of this profile. The order of the checks is part of the format.
func readBatch(p sailang.Profile, text []byte) (batch, error) {
	if err := checkLoaded(p); err != nil {
		return batch{}, err
	}
	if utf8.RuneCount(text)-bytes.Count(text, []byte("\r\n")) > maxBatch {
		return batch{}, batchOversize()
	}
	h, err := checkHeader(p, text)
	if err != nil {
		return batch{}, err
	}
	lines, err := splitBody(text, h)
	if err != nil {
		return batch{}, err
	}
	names, err := parseDefinitions(lines[:h.definitions])
	if err != nil {
		return batch{}, err
	}
	views, err := decodeAll(p, lines[h.definitions:], names)
	return batch{p, views, names.defined}, err
}

func checkHeader(p sailang.Profile, text []byte) (header, error) {
	h, ok := parseHeader(text)
	switch id, isHash := envelope.ParseHash(h.profile); {
	case !ok:
		return h, badHeader()
	case h.marker != marker(p.FrameVersion()):
		return h, BadBatch.New("line 1 does not start with %s, the marker of its profile", marker(p.FrameVersion()))
	case !isHash:
		return h, BadProfileID.New("the profile id on line 1 is not sha256: and 64 lower-case hex digits")
	case id != p.ID():
		return h, ProfileMismatch.New("the batch is of profile %s, not %s", id, p.ID())
	case h.frames > maxFrames:
		return h, refusal.BatchTooManyFrames.New("the batch declares over %d frames", maxFrames)
	case h.definitions > maxDefinitions:
		return h, BatchTooManyDefinitions.New("the batch declares over %d aliases", maxDefinitions)
	}
	return h, nil
}

// splitBody returns the lines after line 1, exactly as many as it declares.
func splitBody(text []byte, h header) ([]string, error) {
	body, ended := strings.CutSuffix(strings.ReplaceAll(string(text), "\r\n", "\n"), "\n")
	var count uint64
	for line := range strings.SplitSeq(body, "\n") {
		count++
		if overlong(line) {
			return nil, BatchLineOversize.New("line %d is over %d characters", count, maxLine)
		}
	}
	switch declared := h.frames + h.definitions; {
	case count-1 != declared:
		return nil, BadBatch.New("line 1 declares %d further lines, but there are %d", declared, count-1)
	case !ended:
		// A frame that was cut short can still decode, with fewer flags or another alias.
		return nil, BadBatch.New("the last line has no line end, so it may be cut short")
	case !utf8.ValidString(body):
		return nil, BadBatch.New("the batch is not UTF-8")
	}
	return strings.Split(body, "\n")[1:], nil
}

func parseDefinitions(lines []string) (*definitions, error) {
	names := &definitions{targets: map[string]envelope.Hash{}}
	for i, line := range lines {
		definition, found := strings.CutPrefix(line, "DEF @")
		number, hash, _ := strings.Cut(definition, "=")
		target, isHash := envelope.ParseHash(hash)
		if !found || !isDigits(number) || !isHash {
			return nil, BadAliasDef.New("line %d is not DEF @<number>=<hash>", i+2)
		}
		if _, taken := names.targets["@"+number]; taken {
			return nil, DuplicateAlias.New("line %d defines an alias again", i+2)
		}
		names.define("@"+number, target)
	}
	return names, nil
}

func decodeAll(p sailang.Profile, lines []string, names *definitions) ([]decoded, error) {
	first := len(names.defined) + 2
	for i, line := range lines {
		if line == "" {
			return nil, BadFrame.New("the frame on line %d is empty", first+i)
		}
	}
	views := make([]decoded, len(lines))
	for i, line := range lines {
		var refused *refusal.Error
		if views[i], refused = decode(p, line, names); refused != nil {
			return nil, refused.Code.New("the frame on line %d %s", first+i, refused.Message)
		}
	}
	return views, nil
}

// SiftBatch judges the frames of a SAIB batch, which must name one of the
// accepted profiles. One bad line refuses the whole batch.
func SiftBatch(in sailang.Interest, text []byte, accepted ...sailang.Profile) (Sifted, error) {
	b, err := readAccepted(text, accepted)
	if err != nil {
		return Sifted{}, err
	}
	s, err := selectorFor(b.profile, in)
	if err != nil {
		return Sifted{}, err
	}
	results := make([]Result, len(b.views))
	for i, v := range b.views {
		results[i] = s.result(v.view())
	}
	return Sifted{results, b.aliases}, nil
}
