package promotion

import (
	"errors"
	"fmt"
	"strings"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/promotion/recall"
)

// NameItem makes the refusal of an imported entry say which item that is. at is its index in the submission.
// Any other error stays as it is.
func NameItem(err error, at int, e Entry) error {
	var refused *refusal.Error
	item := itemOf(at, e)
	ofTheSeat := errors.Is(err, refusal.NotAllowed) || errors.Is(err, refusal.NotAMember)
	if item == "" || ofTheSeat || !errors.As(err, &refused) || refused.Code.Temporary() {
		return err
	}
	named := *refused
	named.Message = item + ": " + named.Message
	return &named
}

// NameMemory adds to what NameItem said of a memory the id that it had in its file, which the office never sees.
func NameMemory(err error, imported []recall.Foreign) error {
	var refused *refusal.Error
	if !errors.As(err, &refused) {
		return err
	}
	var place int
	item, why, _ := strings.Cut(refused.Message, ": ")
	if _, other := fmt.Sscanf(item, "memory %d", &place); other != nil || place < 1 || place > len(imported) {
		return err
	}
	named := *refused
	named.Message = item + withID(imported[place-1].ID) + ": " + why
	return &named
}

func itemOf(at int, e Entry) string {
	switch {
	case e.From(FromMagpie):
		return fmt.Sprintf("line %d of the history", e.Import.Seq+1)
	case e.From(FromMemories):
		return fmt.Sprint("memory ", at+1)
	case e.Import != nil && e.Record != nil: // a decision event, of Stratum or of a fork
		return fmt.Sprintf("event %d%s", e.Import.Seq, withID(e.Record.Name))
	case e.Is(Artifact):
		return "artifact " + e.Record.Digest.Short()
	case e.Is(Bundle) && e.Record.Anchor != nil:
		return "a bundle" + withID(e.Record.Anchor.Root)
	}
	return ""
}

// withID leaves out an id that is itself what must not be repeated.
func withID(id string) string {
	if id == "" || describeSecrets(id) != "" {
		return ""
	}
	return " (id " + refusal.Quote(id) + ")"
}
