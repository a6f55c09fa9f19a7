package web

import (
	"strings"
	"testing"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/promotion"
)

func TestARedactedCopyIsNamedAsOne(t *testing.T) {
	r := newRig(t, "planner")
	l, ctx := r.as("planner").Ledger(""), t.Context()
	log := promotion.ExhibitOf([]byte("gh" + "p_" + strings.Repeat("aB3", 12)))
	evidence := []promotion.Exhibit{log}
	fields := sailang.Fields{Claim: "It leaks", Evidence: []envelope.Hash{log.Digest()}}
	record := sure(sailang.Build(fields.WithDefaults("planner", time.Now())))
	for _, id := range []envelope.Hash{
		sure(l.Claim(ctx, record, client.Assertion{Evidence: evidence})).Entry,
		sure(l.Decide(ctx, client.Resolution{Text: "Rotate it", Evidence: evidence})).Entry,
		sure(l.Remember(ctx, client.Memory{Text: "It leaked", Evidence: evidence})).Entry,
		log.Digest(),
	} {
		r.page(200, "entry?id="+id.Hex(), "a redacted copy")
	}
}
