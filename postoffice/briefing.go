package postoffice

// The budgets of a briefing, in tokens.
const (
	DefaultBriefing = 1200
	MinBriefing     = 200
	MaxBriefing     = 20_000
)

// Briefing is what a seat needs to start work in a space, as far as a budget has room.
type Briefing struct {
	Seat   string `json:"seat,omitempty"`
	Space  string `json:"space"`
	Budget int    `json:"budget"`
	Tokens int    `json:"tokens"` // of Text, by an estimate that errs high
	Unread int64  `json:"unread"`
	// Sections has those with a line, or with something left out.
	Sections []BriefingSection `json:"sections"`

	// Text is all of it for a model, with what others wrote inside a fence. Marker names that, if it has one.
	Text   string `json:"-"`
	Marker string `json:"-"`
	// Next is the position in the log from which the next briefing is to list changes. Zero leaves that as it is.
	Next int64 `json:"-"`
}

// BriefingPart names a section.
type BriefingPart string

// The sections, in order.
const (
	BriefDecisions BriefingPart = "decisions"
	BriefRuledOut  BriefingPart = "ruled_out"
	BriefWaiting   BriefingPart = "waiting"
	BriefDisputes  BriefingPart = "disputes"
	BriefJobs      BriefingPart = "jobs"
	BriefQuestions BriefingPart = "questions"
	BriefAccounts  BriefingPart = "accounts"
	BriefChanges   BriefingPart = "changes"
	BriefClaims    BriefingPart = "claims"
	BriefMemories  BriefingPart = "memories"
)

// BriefingSection is the lines of one sort.
type BriefingSection struct {
	Name    BriefingPart   `json:"name"`
	Lines   []BriefingLine `json:"lines"`
	LeftOut int            `json:"left_out"`
	// Estimated says that LeftOut is not exact, as not everything was looked at.
	Estimated bool `json:"estimated,omitempty"`
}

// BriefingLine is one thing, with the start of its id.
type BriefingLine struct {
	ID    string `json:"id"`
	About string `json:"about"`          // what it is, and all that qualifies it
	Text  string `json:"text,omitempty"` // what a seat wrote, so it is data
	Cut   bool   `json:"cut,omitempty"`  // Text is only its start
}

// BriefingCount is how much a briefing has of one sort, if its budget allows.
type BriefingCount struct {
	Name      BriefingPart `json:"name"`
	Count     int          `json:"count"`
	Estimated bool         `json:"estimated,omitempty"`
}

// Noun is what a section counts, as it follows a number.
func (p BriefingPart) Noun(count int) string {
	nouns := map[BriefingPart][2]string{
		BriefDecisions: {"decision", "decisions"},
		BriefRuledOut:  {"ruled out", "ruled out"},
		BriefWaiting:   {"waiting for you", "waiting for you"},
		BriefDisputes:  {"open dispute", "open disputes"},
		BriefJobs:      {"job", "jobs"},
		BriefQuestions: {"unanswered question", "unanswered questions"},
		BriefAccounts:  {"from predecessors", "from predecessors"},
		BriefChanges:   {"change", "changes"},
		BriefClaims:    {"claim", "claims"},
		BriefMemories:  {"memory", "memories"},
	}[p]
	if count == 1 {
		return nouns[0]
	}
	return nouns[1]
}
