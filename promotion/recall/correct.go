package recall

// Act is one of the four ways to correct a claim, a decision or a memory.
type Act string

// The acts.
const (
	Confirm Act = "confirm" // it holds
	Dispute Act = "dispute" // it is wrong
	Replace Act = "replace" // another takes its place
	Retract Act = "retract" // it ends, and nothing takes its place
)

// Effect is what came of a correction.
type Effect struct {
	Act Act `json:"act"`
	// Effective says that the item now is as the act would have it, by this call or an earlier one.
	Effective bool `json:"effective"`
	// Item is as it stands afterwards. It is nil if the id was of an entry, such as a link that was taken back.
	Item        *Item `json:"item,omitempty"`
	Replacement *Item `json:"replacement,omitempty"`
	// Notes say, in sentences that hold no seat's words, why it did not take effect and what else a caller should know.
	Notes []string `json:"notes,omitempty"`
	// Next is the call that would finish it, if it is not finished.
	Next *Step `json:"next,omitempty"`
}

// Step is a correction that is still to be made, and who can make it. With neither Seats nor Quorum, the caller can.
type Step struct {
	Seats     []string `json:"seats,omitempty"`     // any one of these
	Quorum    int      `json:"quorum,omitempty"`    // or this many approvers
	Approvers []string `json:"approvers,omitempty"` // those that there are to ask
	Act       Act      `json:"act"`
	ID        string   `json:"id"`
	By        string   `json:"by,omitempty"` // the replacement
}
