package op

import "github.com/saipost/saipost/postoffice"

// maxPathsBody has room for the most paths that a request may have, each with its project.
const maxPathsBody = 2 << 20

// Reservations. Those that only read are POSTs too, as their paths may not fit a URL.
var (
	Reserve = declare[Reserving, List[postoffice.Reservation]](
		"reserve paths", "POST /v1/reservations", Owner, upTo(maxPathsBody))
	Release = declare[postoffice.Releasing, postoffice.Released](
		"release paths", "POST /v1/reservations/release", LoggedIn, upTo(maxPathsBody))
	FindReservations = declare[postoffice.PathQuery, List[postoffice.Reservation]](
		"list reservations", "POST /v1/reservations/find", LoggedIn, upTo(maxPathsBody))
	FindConflicts = declare[postoffice.PathQuery, List[postoffice.Conflict]](
		"ask who else holds paths", "POST /v1/reservations/conflicts", LoggedIn, upTo(maxPathsBody))
)

// Reserving asks for paths, for a time.
type Reserving struct {
	postoffice.Reserving
	ForMillis int64 `json:"for_ms,omitempty"`
}
