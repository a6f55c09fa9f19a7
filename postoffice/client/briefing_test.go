package client_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/recall"
)

func TestABriefingFindsTheBestOfTheWholeSpaceInFewRequests(t *testing.T) {
	w, ctx := watch(t), t.Context()
	alice, bob := w.alice.Ledger(""), w.bob.Ledger("")
	oldest := must(alice.Remember(ctx, client.Memory{Text: "the oldest, and vouched for"}))
	must(bob.Mark(ctx, oldest.ID, promotion.Attest, "high", ""))
	for i := range recall.MaxShortlist + 5 {
		must(alice.Remember(ctx, client.Memory{Text: fmt.Sprint("a later note ", i)}))
	}
	w.heard()
	b := must(bob.Brief(ctx, client.BriefQuery{}))
	testrig.Equal(t, "requests", strings.Count(w.heard(), " /v1/"), 3)
	memories := b.Sections[0]
	testrig.Equal(t, "the first", memories.Lines[0].Text, oldest.Text)
	testrig.Equal(t, "the second", memories.Lines[1].Text, fmt.Sprint("a later note ", recall.MaxShortlist+4))
	testrig.Equal(t, "shown and left out", len(memories.Lines)+memories.LeftOut, recall.MaxShortlist+6)
}

func TestNewsOpensTheLedgerOnlyForANewMatter(t *testing.T) {
	options, ctx := newOffice(t), t.Context()
	options.State = t.TempDir()
	alice, bob := connect(t, options, "alice"), connect(t, options, "bob")
	index := filepath.Join(options.Home, "derived", "ledger.db")
	cursor := ""
	news := func() string {
		testrig.Must(t, os.RemoveAll(index)) // whatever opens the ledger makes it again
		news := must(alice.News(ctx, postoffice.Conversation{}, cursor, 0))
		cursor = news.Cursor
		_, err := os.Stat(index)
		return fmt.Sprint(len(news.Matters), " matters, opened ", err == nil)
	}
	ten := must(alice.Ledger("").Remember(ctx, client.Memory{Text: "the limit is 10"}))
	fifty := must(bob.Ledger("").Remember(ctx, client.Memory{Text: "the limit is 50"}))
	testrig.Equal(t, "after plain writes", news(), "0 matters, opened false")
	must(bob.Ledger("").Connect(ctx, fifty.ID, "contradicts", ten.ID, 0, ""))
	testrig.Equal(t, "after a dispute", news(), "1 matters, opened true")
	must(bob.Ledger("").Remember(ctx, client.Memory{Text: "another"}))
	testrig.Equal(t, "once that is told", news(), "0 matters, opened false")
}
