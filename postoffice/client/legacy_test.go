package client_test

import (
	"bytes"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/legacy"
	"github.com/saipost/saipost/postoffice/client"
)

func TestOneDamagedLegacyEntryHidesNoOtherAndHeals(t *testing.T) {
	ctx, options := t.Context(), newOffice(t)
	alice, bob := connect(t, options, "alice"), connect(t, options, "bob")
	var sources []string
	for _, scope := range []string{"first", "second"} {
		found := legacy.Section{Text: "a finding", Evidence: []envelope.Hash{{1}}}
		account, err := legacy.Build(legacy.Fields{Subject: "ci", Scope: scope, Worked: found, Failed: found, Misleading: found, Watch: found, Created: time.Now()})
		testrig.Must(t, err)
		sent, err := alice.Send(ctx, client.Letter{To: []string{"bob"}, Kind: legacy.Kind, Topic: legacy.Topic, Payload: account.Bytes()})
		testrig.Must(t, err)
		sources = append(sources, sent[0].ID.Hex())
		_, err = bob.Dismiss(ctx, sent[0].ID.Hex())
		testrig.Must(t, err)
		_, _, err = bob.Adopt(ctx, sent[0].ID.Hex())
		testrig.Must(t, err)
	}
	shown := func(scope string) bool {
		page, err := bob.Legacy(ctx, legacy.Query{Subject: "ci", Scope: "now", MaxEntries: 16, MaxBytes: 32768})
		testrig.Must(t, err)
		return strings.Contains(page.Text, "OBSERVED_SCOPE:"+scope)
	}
	bag := testrig.FilesHolding(t, filepath.Join(options.Home, "mail", "bags"), []byte(envelope.MemoryFragment))[0]
	testrig.Write(t, bag, bytes.Replace(testrig.Read(t, bag), []byte("FRAGMENT"), []byte("FRAGMENt"), 1))
	testrig.Equal(t, "shown", [2]bool{shown("first"), shown("second")}, [2]bool{false, true})
	report, err := connect(t, options, "").Check(ctx, false)
	testrig.Must(t, err)
	testrig.Equal(t, "problems", len(report.Problems), 1)

	_, added, err := bob.Adopt(ctx, sources[0])
	testrig.Must(t, err)
	testrig.Equal(t, "healed", added && shown("first"), true)
}
