package op

import "github.com/saipost/saipost/postoffice"

// Who is there, and getting their attention.
var (
	ListPresence = declare[PresenceFilter, postoffice.Who](
		"list who is there", "GET /v1/presence", LoggedIn)
	SetDoing = declare[Doing, None](
		"set a seat's line about its work", "POST /v1/seats/{seat}/doing", OwnSeat)
	GetNews = declare[NewsQuery, postoffice.News](
		"get a seat's news", "GET /v1/seats/{seat}/news", OwnSeat, runs(Waits))
	SpendWake = declare[Wake, postoffice.Wakes](
		"count a wake of a seat's agent", "POST /v1/seats/{seat}/wakes", OwnSeat)
)

// PresenceFilter selects seats by name, or with no names those that are not retired.
type PresenceFilter struct {
	SeatFilter
	Retired bool // those too
}

// Doing is a seat's line about its work. An empty one removes it.
type Doing struct {
	Seat  SeatName `json:"-"`
	Doing string   `json:"doing"`
}

// NewsQuery asks for what is new since the cursor of earlier news, and may wait for some.
type NewsQuery struct {
	Seat       SeatName
	Session    string // of the conversation that is to be told, if known
	Cursor     string
	WaitMillis int `url:"wait_ms"`
}

// Wake names the seat whose agent is about to be woken.
type Wake struct {
	Seat SeatName `json:"-"`
	// UrgentFrom is the senders of the urgent mail that it is woken for, without any that its rules ignore.
	UrgentFrom []string `json:"urgent_from,omitempty"`
}
