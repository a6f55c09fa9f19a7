package mcp

import (
	"context"
	"sync"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/sainote"
)

type briefArgs struct {
	Query  string `json:"query,omitempty"`
	Budget int    `json:"budget,omitempty"`
	Space  string `json:"space,omitempty"`
}

func (s *server) addBrief() {
	addTool(s, "brief", reads, s.brief, "Call first: what binds you, is known, changed or waits for you.")
}

// brief records that it was given only once the result is out, so a cancelled call loses no change.
func (s *server) brief(ctx context.Context, in briefArgs) (string, error) {
	l := s.client.Ledger(in.Space)
	q := client.BriefQuery{Task: in.Query, Budget: min(in.Budget, postoffice.MaxBriefing), Peek: true, ForTools: true}
	b, err := l.Brief(ctx, q)
	for size := int(s.pageSize()); err == nil && wireSize(b.Text) > size; {
		q.Budget = min(b.Budget, b.Tokens) * size / wireSize(b.Text) * 9 / 10 // or the host would cut it
		b, err = l.Brief(ctx, q)
	}
	if err != nil {
		return "", err
	}
	record := func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callLimit)
		defer cancel()
		if err := l.Briefed(ctx, b); err != nil { // the next one only repeats the changes
			s.warn(refusal.From(err))
		}
	}
	if b.Marker == "" { // it has no line to lose
		record()
	} else {
		s.out.once(frame{marker: b.Marker}, record)
	}
	return b.Text, nil
}

// toldMatters is how far a server has told its agent of what waits in the ledger.
type toldMatters struct {
	mu     sync.Mutex
	cursor int64
}

// newMatters is for an agent that waits, and may have no hook. No fault of the ledger's keeps its mail back.
func (s *server) newMatters(ctx context.Context) string {
	s.matters.mu.Lock()
	defer s.matters.mu.Unlock()
	found, err := s.client.NewMatters(ctx, s.matters.cursor)
	if err != nil {
		return ""
	}
	s.matters.cursor = found.Cursor
	if len(found.Items) == 0 {
		return ""
	}
	return sainote.Matters(s.seat, found.Items) + "\n"
}
