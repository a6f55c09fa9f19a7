package mcp

import (
	"fmt"

	"github.com/saipost/saipost/promotion/recall"
)

// nearDuplicates shows what says nearly the same as a new memory, and how to keep only one.
func (s *server) nearDuplicates(item recall.Item) string {
	if len(item.Similar) == 0 {
		return ""
	}
	rows, _ := hits(item.Similar)
	const advice = "If yours only changes one of those, keep one: call remember with action update and that id " +
		"(or reinforce, if it is another seat's and right), then check with verdict retract and the id %s.\n"
	return "It is stored. These memories say nearly the same:\n" +
		s.newFrame().around("from the ledger", rows) + fmt.Sprintf(advice, item.First.Short())
}
