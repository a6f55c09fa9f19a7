package legacy

import (
	"cmp"
	"fmt"

	"github.com/saipost/saipost/envelope"
)

const headLayout = `LEGACY_SUCCESSOR_CONTEXT1
SUBJECT:%s
NEW_TASK_SCOPE:%s
AUTHORITY_GAIN:NONE
EVIDENCE_SEMANTICS:REFERENCES_NOT_PROOF
TOTAL_MATCHES:%d
AFTER_ENTRY:%s
MAX_ENTRIES:%d
MAX_TOTAL_BYTES:%d
INCLUDED_ENTRIES:%d
TRUNCATED:%s
CONTINUATION:%s
`

// head is the start of a page, as it stands while the page fills.
type head struct {
	Query
	total, included int
	truncated       bool
	next            string
}

func (h head) String() string {
	truncated := "NO"
	if h.truncated {
		truncated = "YES"
	}
	return fmt.Sprintf(headLayout, h.Subject, h.Scope, h.total, cmp.Or(h.After, "NONE"),
		h.MaxEntries, h.MaxBytes, h.included, truncated, cmp.Or(h.next, "NONE"))
}

// past returns the head of a page that ends at entry id.
func (h head) past(id envelope.Hash, more bool) head {
	h.truncated, h.next = more, ""
	if more {
		h.next = id.String()
	}
	return h
}

// boundFor returns the least byte bound, from MaxBytes up, that fits the head and body more bytes.
// The head prints its bound, so raising the bound can lengthen the head.
func (h head) boundFor(body int) int {
	for {
		size := len(h.String()) + body
		if size <= h.MaxBytes {
			return h.MaxBytes
		}
		h.MaxBytes = size
	}
}

// block renders one entry. A value cannot hold an LF, so it cannot pass for a line of the page's own.
func (e Entry) block() string {
	v := e.packet.fields.values()
	return "ENTRY_BEGIN\n" +
		"LEGACY_ENTRY_ID:" + e.id.String() + "\n" +
		"SOURCE_ENVELOPE_ID:" + e.source.ID.String() + "\n" +
		"SOURCE_FROM:" + e.From() + "\n" +
		v.lines(created, created) +
		v.lines(scope, workedEvidence) +
		"WHAT_FAILED_STATUS:FAILED_IN_OBSERVED_SCOPE\n" +
		v.lines(failed, watchStatus) +
		"ENTRY_END\n"
}
