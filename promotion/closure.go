package promotion

import (
	"io"
	"slices"
	"unicode/utf8"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/textfile"
	"github.com/saipost/saipost/promotion/internal/magpie"
	"github.com/saipost/saipost/promotion/internal/rawjson"
	"github.com/saipost/saipost/promotion/standing"
)

// closureLimits bounds a closure, after identical repeats are merged. Sizes are in bytes.
type closureLimits struct{ items, artifact, bundle, total int }

// The total is what one write of the ledger can take.
var maxClosure = closureLimits{items: 1024, artifact: 64 << 20, bundle: 1 << 20, total: 128 << 20}

// Closure is the content that a Magpie history refers to. Its keys prove nothing:
// whoever uses the bytes must hash them.
type Closure struct {
	Artifacts []ClosureArtifact
	Bundles   []ClosureBundle
}

// ClosureArtifact is bytes that are offered for a digest.
type ClosureArtifact struct {
	Digest envelope.Hash
	Bytes  []byte
}

// ClosureBundle is bytes that are offered for an anchor.
type ClosureBundle struct {
	Anchor standing.Anchor
	Bytes  []byte
}

// ReadClosure reads a closure file, keeping its order. It merges identical
// repeats, and refuses two contents under one key.
func ReadClosure(file io.Reader) (Closure, error) { return maxClosure.read(file) }

func (l closureLimits) read(file io.Reader) (Closure, error) {
	text, err := textfile.Read(file, 2*l.total, refusal.BadClosure) // with room for JSON's escapes
	if err != nil {
		return Closure{}, err
	}
	if !utf8.Valid(text) {
		return Closure{}, refusal.BadClosure.New("the closure is not UTF-8")
	}
	r := closureReader{Cursor: rawjson.Over(text), limits: l}
	if !r.WellFormed() {
		r.refuse("is not valid JSON")
		return Closure{}, r.err
	}
	r.Cursor = rawjson.Over(text)
	ok := r.ReadObject(func(name string) bool {
		return name == "artifacts" && r.ReadArray(r.readArtifact) || name == "bundles" && r.ReadArray(r.readBundle)
	})
	if !ok {
		r.refuse("is not an object of the two lists artifacts and bundles")
		return Closure{}, r.err
	}
	return r.closure, nil
}

type closureReader struct {
	*rawjson.Cursor
	limits  closureLimits
	closure Closure
	size    int
	err     error
}

// refuse keeps the first cause, which is the most exact.
func (r *closureReader) refuse(cause string) bool {
	if r.err == nil {
		r.err = refusal.BadClosure.New("at line %d, the closure %s", r.Line(), cause)
	}
	return false
}

func (r *closureReader) exceeds(limit int, what string) bool {
	r.err = refusal.BadClosure.New("the closure has over %d %s", limit, what).WithHint("Leave out what the history does not refer to.")
	return false
}

func (r *closureReader) readArtifact() bool {
	var algorithm, digits, text string
	var digest envelope.Hash
	switch {
	case !r.ReadStrings([]string{"algorithm", "digest", "text"}, &algorithm, &digits, &text):
		return r.refuse("has an artifact that is not exactly algorithm, digest and text, each a Unicode string")
	case algorithm != "sha256" || !rawjson.DecodeHex(digest[:], digits):
		return r.refuse("has an artifact whose key is not sha256 with 64 lower-case hex digits")
	case len(text) > r.limits.artifact:
		return r.exceeds(r.limits.artifact, "bytes in one artifact")
	}
	have := r.closure.Artifacts
	if i := slices.IndexFunc(have, func(a ClosureArtifact) bool { return a.Digest == digest }); i >= 0 {
		return string(have[i].Bytes) == text || r.refuse("gives a second, different text for artifact "+digest.Short())
	}
	r.closure.Artifacts = append(r.closure.Artifacts, ClosureArtifact{digest, []byte(text)})
	return r.fits(len(r.closure.Artifacts), "artifacts", len(text))
}

func (r *closureReader) readBundle() bool {
	var a standing.Anchor
	var text string
	switch {
	case !r.ReadStrings(append(slices.Clip(magpie.AnchorFields), "text"), &a.BundleKind, &a.Root, &a.Algorithm, &a.Profile, &a.Run, &text):
		return r.refuse("has a bundle that is not exactly the five anchor fields and text, each a Unicode string")
	case len(text) > r.limits.bundle:
		return r.exceeds(r.limits.bundle, "bytes in one bundle")
	}
	have := r.closure.Bundles
	if i := slices.IndexFunc(have, func(b ClosureBundle) bool { return b.Anchor == a }); i >= 0 {
		return string(have[i].Bytes) == text || r.refuse("gives a second, different text for the bundle of run "+refusal.Quote(a.Run))
	}
	r.closure.Bundles = append(r.closure.Bundles, ClosureBundle{a, []byte(text)})
	return r.fits(len(r.closure.Bundles), "bundles", len(text))
}

// fits counts a new item against the limits.
func (r *closureReader) fits(count int, sort string, size int) bool {
	r.size += size
	switch {
	case count > r.limits.items:
		return r.exceeds(r.limits.items, sort)
	case r.size > r.limits.total:
		return r.exceeds(r.limits.total, "bytes of content")
	}
	return true
}
