package magpie

import (
	"bytes"
	"crypto/ed25519"
	"encoding/binary"
	"slices"
	"unicode/utf8"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/promotion/internal/rawjson"
)

const (
	profile         = "magpie-core-v1"
	signatureDomain = "magpie-sig-v1"
	mostMembers     = 9 // of a payload, with its kind
)

// record is one line, decoded but not verified.
type record struct {
	seq, nanos     uint64
	previous, hash envelope.Hash
	signature      [ed25519.SignatureSize]byte
	agent, source  string
	tag            int
	members        members
}

// decode reads all of a line's syntax before any of its shape, because a syntax fault ranks first wherever it is.
func decode(line []byte) (r record, fault Class) {
	switch {
	case len(bytes.Trim(line, " \t")) == 0, bytes.ContainsAny(line, "\r\n"), bytes.HasPrefix(line, []byte("\xef\xbb\xbf")), !utf8.Valid(line):
		return record{}, badFraming
	case !rawjson.Over(line).WellFormed():
		return record{}, badSyntax
	case !r.read(rawjson.Over(line)):
		return record{}, badSchema
	}
	return r, ""
}

func (r *record) read(c *rawjson.Cursor) bool {
	readCore := func(name string) bool {
		switch name {
		case "seq":
			return c.ReadUint(&r.seq)
		case "timestamp_nanos":
			return c.ReadUint(&r.nanos)
		case "prev_hash":
			return c.ReadHex(r.previous[:])
		case "provenance":
			return c.ReadStrings([]string{"agent", "source"}, &r.agent, &r.source)
		}
		return name == "payload" && r.readPayload(c)
	}
	return c.ReadObject(func(name string) bool {
		switch name {
		case "hash":
			return c.ReadHex(r.hash[:])
		case "signature":
			return c.ReadHex(r.signature[:])
		}
		return name == "core" && c.ReadObject(readCore, "seq", "timestamp_nanos", "prev_hash", "provenance", "payload")
	}, "core", "hash", "signature")
}

// readPayload judges the names last, since the kind may come after them.
func (r *record) readPayload(c *rawjson.Cursor) bool {
	r.members = members{}
	ok := c.ReadObject(func(name string) bool {
		var value string
		isString := c.ReadString(&value)
		r.members[name] = value
		return isString && len(r.members) <= mostMembers
	})
	r.tag = slices.IndexFunc(layouts, func(l layout) bool { return l.kind == Kind(r.members["kind"]) })
	if !ok || r.tag < 0 || len(r.members) != 1+len(layouts[r.tag].fields) {
		return false
	}
	for _, field := range layouts[r.tag].fields {
		if value, present := r.members[field]; !present || holdsStatus(field) && !slices.Contains(statuses, value) {
			return false
		}
	}
	return true
}

// computeHash hashes the event's binary form; the spelling of its JSON plays no part.
func (r *record) computeHash() envelope.Hash {
	b := binary.BigEndian.AppendUint64([]byte(profile), r.seq)
	b = append(binary.BigEndian.AppendUint64(b, r.nanos), r.previous[:]...)
	b = append(appendString(appendString(b, r.agent), r.source), byte(r.tag))
	for _, field := range layouts[r.tag].fields {
		if value := r.members[field]; holdsStatus(field) {
			b = append(b, byte(slices.Index(statuses, value)))
		} else {
			b = appendString(b, value)
		}
	}
	return envelope.HashOf(b)
}

func appendString(b []byte, s string) []byte {
	return append(binary.BigEndian.AppendUint64(b, uint64(len(s))), s...)
}

// signed returns the message that the signature covers.
func (r *record) signed() []byte { return append([]byte(signatureDomain), r.hash[:]...) }
