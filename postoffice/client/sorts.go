package client

import (
	"context"

	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/ledger"
)

// Sort is what an id stands for.
type Sort string

// The sorts.
const (
	SortClaim       Sort = "claim"
	SortDecision    Sort = "decision"
	SortForeclosure Sort = "foreclosure"
	SortMemory      Sort = "memory"
	SortEvidence    Sort = "piece of evidence"
	SortChange      Sort = "document change"
	SortEntry       Sort = "ledger entry" // any other, such as a link or a check
	SortJob         Sort = "job"
	SortMessage     Sort = "message"
)

// IsItem reports whether it is what recall finds, and what Correct acts on.
func (s Sort) IsItem() bool {
	return s == SortClaim || s == SortDecision || s == SortForeclosure || s == SortMemory
}

// SortOf says what an id stands for, in the space or among the mail and the jobs that the seat can see.
// It is empty if that cannot be told.
func (l Ledger) SortOf(ctx context.Context, id string) Sort {
	subject, err := l.Show(ctx, id)
	if err == nil {
		return sortOf(subject.Entries[0])
	}
	_, err = l.client.Job(ctx, id)
	if err == nil {
		return SortJob
	}
	_, err = l.client.Trace(ctx, id)
	if err == nil {
		return SortMessage
	}
	return ""
}

func sortOf(e ledger.Item) Sort {
	switch sort := Sort(e.Type); {
	case e.Record == nil:
	case e.Record.Class == promotion.Evidence:
		return SortEvidence
	case e.Record.Class == promotion.Document:
		return SortChange
	case sort.IsItem() && (e.Record.Event == nil || e.Record.Event.Decides()):
		return sort
	}
	return SortEntry
}
