package derived

import (
	"slices"
	"strings"
)

// gap says that no key with a prefix is before end. A queue's keys are deleted from its start, and until the next
// flush each look for its first would otherwise pass over all of those deletions.
type gap struct{ prefix, end Key }

// gaps are what batches have found, the newest last. They pass from one batch to the next, and no reader has them.
type gaps []gap

const (
	maxGaps = 16 // each write is compared with all of them
	minGap  = 8  // deletions, for a gap to be worth a place
)

// start returns where a range over all of a prefix can begin.
func (all gaps) start(prefix Key) Key {
	for _, g := range all {
		if g.prefix == prefix {
			return g.end
		}
	}
	return prefix
}

func (all gaps) with(found gap) gaps {
	all = slices.DeleteFunc(all, func(g gap) bool { return g.prefix == found.prefix })
	if len(all) == maxGaps {
		all = slices.Delete(all, 0, 1)
	}
	return append(all, found)
}

// fill ends each gap before a key that is written.
func (all gaps) fill(key Key) {
	for i, g := range all {
		if key < g.end && strings.HasPrefix(string(key), string(g.prefix)) {
			all[i].end = key
		}
	}
}
