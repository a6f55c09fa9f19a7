package op

import (
	"github.com/saipost/saipost/promotion/decision"
	"github.com/saipost/saipost/promotion/document"
	"github.com/saipost/saipost/promotion/ledger"
	"github.com/saipost/saipost/promotion/recall"
)

// Decisions, documents and recall.
var (
	GetHandoff = declare[Epoch, decision.Handoff](
		"project the decisions", "GET /v1/ledger/handoff", Members)
	GetDecision = declare[Decision, decision.Detail](
		"describe a decision", "GET /v1/ledger/decision", Members)
	ListDecisionEvents = declare[InSpace, List[decision.Copy]](
		"list decision events", "GET /v1/ledger/decision-events", Members)
	ListDocuments = declare[InSpace, document.Index](
		"list documents", "GET /v1/ledger/documents", Members)
	GetDocument = declare[Revision, document.Document](
		"get a revision", "GET /v1/ledger/document", Members)
	GetChange = declare[Subject, document.Document](
		"get a write of a document", "GET /v1/ledger/change", Members)
	ListChanges = declare[Changes, ledger.Listing[document.Change]](
		"list writes of documents", "GET /v1/ledger/changes", Members)
	ListConflicts = declare[Range, ledger.Listing[document.Change]](
		"list open changes", "GET /v1/ledger/conflicts", Members)
	ListHistory = declare[History, List[ledger.Item]](
		"list an item's history", "GET /v1/ledger/history", Members)
	RecallItems = declare[Recall, recall.Result](
		"search a space", "POST /v1/ledger/recalls", Members, runs(Long))
	ListUnembedded = declare[Unembedded, recall.Backlog](
		"list what lacks a vector", "POST /v1/ledger/unembedded", Members, runs(Long))
)

// Epoch names an epoch of a space's decisions. Nil means the newest.
type Epoch struct {
	InSpace
	Epoch *int64
}

// Decision names a decision event, at an epoch.
type Decision struct {
	InSpace
	ID    string
	Epoch *int64
}

// Revision names a revision of a document. Zero means the current one.
type Revision struct {
	InSpace
	Name     string
	Revision int64
}

// Changes asks for a page of the writes of a document, or with no name of all.
type Changes struct {
	InSpace
	Name        string
	From, Limit int64
}

// Unembedded asks what lacks a vector in one space.
type Unembedded struct {
	InSpace
	recall.Unembedded
}

// Recall is a query of one space.
type Recall struct {
	InSpace
	Purposed
	recall.Query
}
