package web

import (
	"strconv"

	"github.com/saipost/saipost/postoffice/client"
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
	if q.Before, err = v.number("before"); err != nil {
		return p, err
	}
	skip, err := v.number("skip")
	if err != nil {
		return p, err
	}
	if q.Text != "" {
		q.Limit = int(min(skip+pageSize+1, recall.MaxLimit))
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
	p.paged, err = pageOf(v, result.Items)
	return p, err
}
