package op

import "github.com/saipost/saipost/postoffice"

// ListMatters gives a seat its own, and the operator everybody's.
var ListMatters = declare[MatterQuery, postoffice.Matters](
	"list what waits in the ledger", "GET /v1/matters", LoggedIn)

// MatterQuery asks for all matters, or with After for those that are new since the cursor of an earlier answer.
// The first cursor is 0.
type MatterQuery struct {
	After *int64
}
