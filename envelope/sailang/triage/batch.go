package triage

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/refusal"
)

// The limits of a batch. Sizes are in code points, with CRLF counted as one.
const (
	maxBatch       = 8 << 20
	maxLine        = 64 << 10
	maxFrames      = 100_000
	maxDefinitions = 100_000
)

// batch is a SAIB batch that met every rule.
type batch struct {
	profile Profile
	views   []view
	aliases []Alias
}

// WriteBatch returns the frames of records as one SAIB batch, or the refusal
// that a reader would give it. Without aliases, no reader can see that a frame
// refers to a record that it watches.
func (p Profile) WriteBatch(records []sailang.Record, withAliases bool) ([]byte, error) {
	if err := p.checkLoaded(); err != nil {
		return nil, err
	}
	var names *aliases
	if withAliases {
		names = newAliases()
	}
	var frames []byte
	for _, record := range records {
		frames = fmt.Appendln(frames, p.frameOf(record.Fields(), names))
		if len(frames) > utf8.UTFMax*maxBatch {
			return nil, batchOversize()
		}
	}
	var defined []Alias
	if withAliases {
		defined = names.defined
	}
	text := fmt.Appendf(nil, "%s|P:%s|N:%d|D:%d\n", marker(p.frames), p.id, len(records), len(defined))
	for _, alias := range defined {
		text = fmt.Appendf(text, "DEF %s=%s\n", alias.Name, alias.Target)
	}
	text = append(text, frames...)
	if _, err := p.readBatch(text); err != nil {
		return nil, err
	}
	return text, nil
}

func marker(frames int) string { return "SAIB" + strconv.Itoa(frames) }

func batchOversize() error {
	return refusal.BatchOversize.New("the batch is over %d characters", maxBatch)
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
	return refusal.BadBatch.New("line 1 is not SAIB4 or SAIB3, then |P:<profile id>|N:<frames>|D:<definitions>")
}

// readAccepted reads a batch under the accepted profile that it names.
func readAccepted(text []byte, accepted []Profile) (batch, error) {
	h, ok := parseHeader(text)
	id, isHash := envelope.ParseHash(h.profile)
	if !ok || !isHash || h.marker != marker(currentFrames) && h.marker != marker(olderFrames) {
		return batch{}, badHeader()
	}
	for _, p := range accepted {
		if p.id == id {
			return p.readBatch(text)
		}
	}
	return batch{}, refusal.ProfileNotAccepted.New("the batch's profile, %s, is not among those accepted", id)
}

// readBatch reads a batch of this profile. The order of the checks is part of the format.
func (p Profile) readBatch(text []byte) (batch, error) {
	if err := p.checkLoaded(); err != nil {
		return batch{}, err
	}
	if utf8.RuneCount(text)-bytes.Count(text, []byte("\r\n")) > maxBatch {
		return batch{}, batchOversize()
	}
	h, err := p.checkHeader(text)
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
	views, err := p.decodeAll(lines[h.definitions:], names)
	return batch{p, views, names.defined}, err
}

func (p Profile) checkHeader(text []byte) (header, error) {
	h, ok := parseHeader(text)
	switch id, isHash := envelope.ParseHash(h.profile); {
	case !ok:
		return h, badHeader()
	case h.marker != marker(p.frames):
		return h, refusal.BadBatch.New("line 1 does not start with %s, the marker of its profile", marker(p.frames))
	case !isHash:
		return h, refusal.BadProfileID.New("the profile id on line 1 is not sha256: and 64 lower-case hex digits")
	case id != p.id:
		return h, refusal.ProfileMismatch.New("the batch is of profile %s, not %s", id, p.id)
	case h.frames > maxFrames:
		return h, refusal.BatchTooManyFrames.New("the batch declares over %d frames", maxFrames)
	case h.definitions > maxDefinitions:
		return h, refusal.BatchTooManyDefinitions.New("the batch declares over %d aliases", maxDefinitions)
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
			return nil, refusal.BatchLineOversize.New("line %d is over %d characters", count, maxLine)
		}
	}
	switch declared := h.frames + h.definitions; {
	case count-1 != declared:
		return nil, refusal.BadBatch.New("line 1 declares %d further lines, but there are %d", declared, count-1)
	case !ended:
		// A frame that was cut short can still decode, with fewer flags or another alias.
		return nil, refusal.BadBatch.New("the last line has no line end, so it may be cut short")
	case !utf8.ValidString(body):
		return nil, refusal.BadBatch.New("the batch is not UTF-8")
	}
	return strings.Split(body, "\n")[1:], nil
}

func overlong(line string) bool { return len(line) > maxLine && utf8.RuneCountInString(line) > maxLine }

func parseDefinitions(lines []string) (*aliases, error) {
	names := newAliases()
	for i, line := range lines {
		definition, found := strings.CutPrefix(line, "DEF @")
		number, hash, _ := strings.Cut(definition, "=")
		target, isHash := envelope.ParseHash(hash)
		if !found || !isDigits(number) || !isHash {
			return nil, refusal.BadAliasDef.New("line %d is not DEF @<number>=<hash>", i+2)
		}
		if _, taken := names.targets["@"+number]; taken {
			return nil, refusal.DuplicateAlias.New("line %d defines an alias again", i+2)
		}
		names.define("@"+number, target)
	}
	return names, nil
}

func (p Profile) decodeAll(lines []string, names *aliases) ([]view, error) {
	first := len(names.defined) + 2
	for i, line := range lines {
		if line == "" {
			return nil, refusal.BadFrame.New("the frame on line %d is empty", first+i)
		}
	}
	views := make([]view, len(lines))
	for i, line := range lines {
		var refused *refusal.Error
		if views[i], refused = p.decode(line, names); refused != nil {
			return nil, refused.Code.New("the frame on line %d %s", first+i, refused.Message)
		}
	}
	return views, nil
}
