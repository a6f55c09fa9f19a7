package team

import (
	"context"
	"slices"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// askSlots is how many of its questions a seat's rows cover. A later one takes the place of the oldest,
// so they need no sweep.
const askSlots = 1 << 16

// ask is the row that says which conversation asked a question.
type ask struct {
	Seat     string        `json:"seat"`
	Slot     int64         `json:"slot"`
	Question envelope.Hash `json:"question"`
	postoffice.Conversation
}

func questionName(seat string, id envelope.Hash) string { return "question/" + seat + "/" + id.Hex() }

// askerPrefixes has a prefix for each name of a conversation.
func askerPrefixes(seat string, in postoffice.Conversation) (prefixes []string) {
	if in.Session != "" {
		prefixes = append(prefixes, "asker/"+digest(seat, "session", in.Session)+"/")
	}
	if in.Server != "" {
		prefixes = append(prefixes, "asker/"+digest(seat, "server", in.Server)+"/")
	}
	return prefixes
}

func (a ask) filing() []string {
	slot := sortable(a.Slot)
	names := []string{"ask/" + a.Seat + "/" + slot, questionName(a.Seat, a.Question)}
	for _, prefix := range askerPrefixes(a.Seat, a.Conversation) {
		names = append(names, prefix+slot)
	}
	return names
}

// Askers is the conversation that asked each of some questions. One that has no name is the zero value.
type Askers map[envelope.Hash]postoffice.Conversation

func (r *reader) askers(seat string, questions []envelope.Hash) Askers {
	lookups := make([]store.Lookup, len(questions))
	for i, id := range questions {
		lookups[i] = first(questionName(seat, id))
	}
	askers := Askers{}
	for _, found := range slices.Concat(r.store.Team(lookups...)...) {
		asked := decode[ask](r, found)
		askers[asked.Question] = asked.Conversation
	}
	return askers
}

// Askers leaves out a seat's messages that were not asked, and those whose conversation has ended.
func (r Rules) Askers(ctx context.Context, seat string, questions []envelope.Hash) (askers Askers, err error) {
	if len(questions) == 0 {
		return nil, nil
	}
	err = r.view(ctx, func(rows *reader) error {
		askers = rows.askers(seat, questions)
		return nil
	})
	return askers, err
}

// Ask makes a conversation the asker of those questions that have none. They need not be sent yet.
func (r Rules) Ask(ctx context.Context, seat string, in postoffice.Conversation, questions []envelope.Hash) error {
	_, err := ParsePaths(in, nil) // for its check of the conversation's names
	if err != nil || len(questions) == 0 {
		return err
	}
	return r.update(ctx, store.Scope{Team: store.TeamWork}, func(rows writer) error {
		askers := rows.askers(seat, questions)
		for _, id := range questions {
			if _, asked := askers[id]; asked {
				continue
			}
			askers[id] = in
			rows.put(ask{Seat: seat, Slot: rows.next("asks/"+seat) % askSlots, Question: id, Conversation: in})
		}
		return nil
	})
}

// EndAsks forgets the questions that were asked under one of a conversation's names.
func (r Rules) EndAsks(ctx context.Context, seat string, in postoffice.Conversation) error {
	for _, prefix := range askerPrefixes(seat, in) {
		for more := true; more; {
			err := r.update(ctx, store.Scope{Team: store.TeamWork, Priority: store.ForReading}, func(rows writer) error {
				ended := all[ask](rows.reader, store.Lookup{Prefix: prefix, Limit: rowsPerTurn})
				for _, each := range ended {
					rows.delete(each)
				}
				more = len(ended) == rowsPerTurn
				return nil
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}
