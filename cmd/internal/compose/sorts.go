package compose

import (
	"context"
	"errors"
	"regexp"
	"strings"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/client"
)

// refusedID finds the id in a refusal's message, which quotes it or gives it as a word.
var refusedID = regexp.MustCompile(`(?i)(?:^|"|sha256:|(?:id|message|decision) )([0-9a-f]{8,64})(?:$|["\s])`)

// Misplaced is an id that was refused for being of another sort than the call takes.
type Misplaced struct {
	ID      string
	Sort    client.Sort
	Refusal *refusal.Error // with its first code, and a message that names the sort
}

// WrongSort looks up the id that err refuses, and reports whether it stands for something else.
func WrongSort(ctx context.Context, l client.Ledger, err error) (wrong Misplaced, found bool) {
	refused, isRefusal := errors.AsType[*refusal.Error](err)
	if !isRefusal {
		return wrong, false
	}
	ofSort := refused.Code == refusal.NotAllowed && strings.Contains(refused.Message, `" is a `) &&
		!strings.Contains(refused.Message, "did not sign")
	unknown := refused.Code == refusal.UnknownEntry || refused.Code == refusal.UnknownEnvelope || refused.Code == refusal.UnknownJob
	id := refusedID.FindStringSubmatch(refused.Message)
	if !ofSort && !unknown || id == nil {
		return wrong, false
	}
	wrong.ID, wrong.Sort = id[1], l.SortOf(ctx, id[1])
	wanted := refused.Code == refusal.UnknownEnvelope && wrong.Sort == client.SortMessage ||
		refused.Code == refusal.UnknownJob && wrong.Sort == client.SortJob ||
		strings.Contains(refused.Message, "no decision") && (wrong.Sort == client.SortDecision || wrong.Sort == client.SortForeclosure)
	if wrong.Sort == "" || wanted {
		return wrong, false
	}
	wrong.Refusal = refused.Code.New("%s is a %s, which this call does not take", wrong.ID, wrong.Sort)
	return wrong, true
}
