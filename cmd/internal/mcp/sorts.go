package mcp

import (
	"context"
	"fmt"
	"reflect"
	"regexp"

	"github.com/saipost/saipost/cmd/internal/compose"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/client"
)

var idForm = regexp.MustCompile(`^(?:sha256:)?[0-9a-f]{12}(?:[0-9a-f]{52})?$`)

const toCorrect = "To say that it is right or wrong, call check with id %[1]s and the verdict confirm, dispute, replace or retract."

// callsFor has the calls that take an id of each sort.
var callsFor = map[client.Sort]string{
	client.SortClaim:       "Read it with ledger, id %[1]s. " + toCorrect,
	client.SortDecision:    "Read it with handoff, id %[1]s. " + toCorrect,
	client.SortForeclosure: "Read it with handoff, id %[1]s. " + toCorrect,
	client.SortMemory:      "Read it with recall, id %[1]s. " + toCorrect,
	client.SortEvidence: "Read it with ledger, id %[1]s. To say that it should not count, call decide with the action " +
		"invalidate and that id. To correct what it bears on, give that item's id to check.",
	client.SortChange: "Read it with doc, change %[1]s. A document is corrected with doc_write.",
	client.SortEntry:  "Read it with ledger, id %[1]s. If it is your own, check with the verdict retract takes it back.",
	client.SortJob:    "Read it with job, id %[1]s. Its actions done, fail and cancel end it.",
	client.SortMessage: "Read it with open, id %[1]s. Mail is not in the ledger: to say that it is wrong, call send with " +
		"reply_to %[1]s. To keep its claim, call promote.",
}

// misplaced is a refusal whose hint is for a model already.
type misplaced struct{ refused *refusal.Error }

func (m misplaced) Error() string { return m.refused.Error() }

// spaceOf is the space that a tool's arguments name, if any.
func spaceOf[In any](in In) string {
	field := reflect.ValueOf(in).FieldByName("Space")
	if !field.IsValid() {
		return ""
	}
	return field.String()
}

// nameSort says what an id is, and which call takes it, if err refuses it for being of another sort.
func (s *server) nameSort(ctx context.Context, space string, err error) error {
	wrong, found := compose.WrongSort(ctx, s.client.Ledger(space), err)
	if !found {
		return err
	}
	return misplaced{wrong.Refusal.WithHint("%s", fmt.Sprintf(callsFor[wrong.Sort], wrong.ID))}
}
