package web

import (
	"strconv"

	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/promotion/decision"
	"github.com/saipost/saipost/promotion/recall"
	"github.com/saipost/saipost/sainote"
)

type searchPage struct {
	paged[recall.Item]
	Unserved []string
}

// search lists the newest if there are no words, and otherwise pages through the best hits.
func (v *visit) search(l client.Ledger) (p searchPage, err error) {
	q := recall.Query{Text: v.Param("q"), Kind: recall.Kind(v.Param("kind")), Evidence: recall.Evidence(v.Param("evidence")), Limit: pageSize}
	q.Before = v.number("before")
	if q.Text != "" {
		q.Limit = int(min(v.number("skip")+pageSize+1, recall.MaxLimit))
	}
	result, err := l.Recall(v.ctx, q)
	if err != nil {
		return p, err
	}
	p.Unserved = sainote.Unserved(result)
	if q.Text == "" {
		p.paged = onward(v, result.Items, result.Next > 0, "before", strconv.FormatInt(result.Next, 10))
		return p, nil
	}
	p.paged = pageOf(v, result.Items)
	return p, err
}

// recalledDecision is as much of a decision as recall tells, so that a hit has the look of its page. It is nil for anything else.
func recalledDecision(item recall.Item) *decision.Detail {
	if item.Kind != recall.Decision && item.Kind != recall.Foreclosure {
		return nil
	}
	d := &decision.Detail{State: decision.State{Status: decision.Status(item.Status), UnderReview: item.UnderReview}, Claimed: item.Imported}
	d.KeyRevoked, d.Lapsed, d.DisputedBy = item.KeyRevoked, item.Lapsed, item.DisputedBy
	return d
}
