package storetest

import (
	"strings"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/store"
)

func shelves(r *rig) {
	t, ctx := r.t, r.t.Context()
	ids := map[string]envelope.Hash{}
	post := func(topic, from, to string, kind envelope.Kind, about string) {
		header := envelope.Header{From: from, To: to, Kind: kind, Topic: topic, Created: start}
		if about != "" {
			header.Ref = envelope.Ref(ids[about].String())
		}
		ids[topic] = r.deliver(seal(t, header), start).ID
	}
	post("answered", "alice", "bob", envelope.Question, "")
	post("open", "alice", "bob", envelope.Question, "")
	post("expired", "alice", "bob", envelope.Question, "")
	post(postoffice.EvidenceTopic, "alice", "bob", envelope.Question, "open")
	for range 9 {
		post("other", "carol", "bob", envelope.Warning, "")
	}
	post("answer", "bob", "alice", envelope.Question, "answered")
	post("outsider", "carol", "alice", envelope.Warning, "open")
	post("elsewhere", "bob", "carol", envelope.Warning, "open")
	post("self", "alice", "alice", envelope.Warning, "open")
	sure(r.MarkOpened(ctx, ids["open"], start))
	sure(r.MarkOpened(ctx, ids["outsider"], start))
	testrig.Must(t, r.ForceExpire(ctx, ids["expired"], start))
	r.reopen()

	live := []store.Shelf{store.SentLive, store.ReceivedLive}
	for want, selection := range map[string]store.Selection{
		"answered open self":                 {Shelves: []store.Shelf{store.SentLive}},
		"answered open expired self":         {Shelves: []store.Shelf{store.SentLive, store.SentExpired}},
		"expired":                            {Shelves: []store.Shelf{store.SentExpired}},
		"open":                               {Shelves: []store.Shelf{store.SentUnanswered}},
		"answer":                             {Shelves: []store.Shelf{store.ReceivedUnanswered}},
		"answered open answer outsider self": {Shelves: live},
		"self outsider answer open answered": {Shelves: live, Backward: true},
	} {
		selection.Seat = "alice"
		for selection.Limit = 1; selection.Limit <= 6; selection.Limit++ {
			var topics []string
			selection.Past = envelope.Hash{}
			for page := sure(r.Shelved(ctx, selection)); len(page) > 0; page = sure(r.Shelved(ctx, selection)) {
				testrig.Equal(t, "within the limit", len(page) <= selection.Limit && len(topics) < 9, true)
				for _, m := range page {
					topics, selection.Past = append(topics, m.Topic), m.ID
				}
			}
			testrig.Equal(t, "page by page", strings.Join(topics, " "), want)
		}
	}

	bodies := sure(r.Bodies(ctx, []envelope.Hash{ids["self"], ids["expired"], {1}, ids["open"]}))
	testrig.Equal(t, "the first body", envelope.HashOf(bodies[0]), ids["self"])
	testrig.Equal(t, "of expired and unknown mail", bodies[1] == nil && bodies[2] == nil, true)
	testrig.Equal(t, "the last body", envelope.HashOf(bodies[3]), ids["open"])
}
