package standing

import (
	"strings"

	"github.com/saipost/saipost/envelope"
)

const (
	closureLabel = "SAIPOST-STANDING-CLOSURE-1"
	absent       = "-"
)

// closure reads a history's content, trusts none of its keys, and remembers what it was told.
type closure struct {
	h         History
	artifacts map[string]string // from the digest asked for to the one found, or absent
	bundles   map[Anchor]string
}

func closureOf(h History) closure { return closure{h, map[string]string{}, map[Anchor]string{}} }

func answer(data []byte, found bool) string {
	if !found {
		return absent
	}
	return digestOf(data)
}

// bundle returns the bundle that an anchor names, or why there is none.
func (c closure) bundle(anchor Anchor) (bundle, Reason) {
	data, found := c.h.Bundle(anchor)
	c.bundles[anchor] = answer(data, found)
	if !found {
		return bundle{}, missingBundle
	}
	b, err := parseBundle(data)
	switch {
	case c.bundles[anchor] != anchor.Root:
		return bundle{}, wrongBundle
	case err != nil:
		return bundle{}, malformedBundle
	case b.anchor != anchor:
		return bundle{}, wrongBundle
	}
	return b, ""
}

func (c closure) artifactFault(digest string) Reason {
	if c.artifacts[digest] == "" {
		c.artifacts[digest] = answer(c.h.Artifact(digest))
	}
	switch c.artifacts[digest] {
	case digest:
		return ""
	case absent:
		return missingArtifact
	default:
		return wrongArtifact
	}
}

// digest commits to every question so far and its answer, whatever their order.
func (c closure) digest() envelope.Hash {
	var lines []string
	for asked, found := range c.artifacts {
		lines = append(lines, "artifact "+asked+" "+found+"\n")
	}
	for asked, found := range c.bundles {
		lines = append(lines, "bundle "+asked.canonical()+" "+found+"\n")
	}
	return envelope.HashOf([]byte(closureLabel + "\n" + strings.Join(setOf(lines...), "")))
}
