package promotion

import (
	"errors"
	"fmt"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/promotion/entry"
)

// NameItem makes the refusal of an imported entry say which item that is. at is its index in the submission.
// Any other error stays as it is.
func NameItem(err error, at int, e entry.Entry) error { return naming(err, itemOf(at, e)) }

func naming(err error, item string) error {
	var refused *refusal.Error
	if item == "" || !errors.As(err, &refused) || refused.Code.Temporary() {
		return err
	}
	named := *refused
	named.Message = item + ": " + named.Message
	return &named
}

func itemOf(at int, e entry.Entry) string {
	switch {
	case e.From(entry.FromMagpie):
		return fmt.Sprintf("line %d of the history", e.Import.Seq+1)
	case e.From(entry.FromMemories):
		return fmt.Sprint("memory ", at+1)
	case e.Import != nil && e.Record != nil: // a decision event, of Stratum or of a fork
		return fmt.Sprintf("event %d%s", e.Import.Seq, withID(e.Record.Name))
	case e.Is(entry.Artifact):
		return "artifact " + e.Record.Digest.Short()
	case e.Is(entry.Bundle) && e.Record.Anchor != nil:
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
