package faults

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/promotion/recall"
)

func TestAFullDiskWithATornTailIsReadAndSwept(t *testing.T) {
	w, err := newWorkload(scratch(t))
	testrig.Must(t, err)
	acts := slices.Concat(w.steps...)
	acts = acts[:slices.IndexFunc(acts, func(a *act) bool { return a.name == "sweep bulky" })]
	testrig.Must(t, boot(t.Context(), w.scratch, nil, func(s *site) error {
		testrig.Must(t, retry(s, append(slices.Clip(acts), w.deliver("huge", atOnce, filler(200_000)))))
		image, journal := s.Crash(rand.New(rand.NewPCG(1, 0)), 1), officeDir+"/mail/index.jsonl"
		image[journal] = append(bytes.Clone(image[journal]), `{"opened":{"id":"sha`...)
		return boot(t.Context(), w.scratch, image, func(s *site) error {
			s.Leave(0)
			late := w.deliver("late", "", filler(8000))
			testrig.Refused(t, late.do(s), refusal.DiskFull)
			testrig.Refused(t, writeDocument(1, string(filler(8000))).do(s), refusal.DiskFull)
			testrig.Must(t, s.as("bob", func(c *client.Client) error {
				found, err := c.Ledger("").Recall(s.ctx, recall.Query{Limit: 10})
				testrig.Equal(t, "recall finds the claim", len(found.Items) > 0, true)
				return err
			}))
			then := []*act{w.open("saved", filler(600)), sweep("bulky", "huge"), late}
			testrig.Must(t, retry(s, then))
			s.Leave(1 << 30)
			got, err := w.judge(s, history{acknowledged: slices.Concat(acts, then)})
			testrig.Equal(t, "the late mail", got["mail late"], "UNREAD")
			return err
		})
	}))
}
