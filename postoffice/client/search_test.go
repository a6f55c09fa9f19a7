package client_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/postoffice/internal/home"
	"github.com/saipost/saipost/postoffice/server"
)

func TestMailSealedWithADrawnKeyIsListedButNotReread(t *testing.T) {
	options, ctx := newOffice(t), t.Context()
	keys := must(home.At(options.Home)).Keys()
	header := envelope.Header{From: "alice", To: "bob", Kind: envelope.Warning, Topic: "old", Created: time.Now()}
	signer, recipient := must(keys.Seat("alice")).Signers()[0], must(keys.Seat("bob")).Public().Sealing[0]
	old := must(envelope.Seal(header, []byte("word"), signer, recipient))
	alice := connect(t, options, "alice")
	must(alice.Deliver(ctx, old.Bytes()))
	send(t, options, "word")

	testrig.Equal(t, "listed", len(must(alice.Scan(ctx, postoffice.Query{Sent: true})).Items), 2)
	_, err := alice.Peek(ctx, old.ID().Hex())
	testrig.Refused(t, err, refusal.NotRereadable)
	found := must(alice.Search(ctx, "word", postoffice.Query{}))
	testrig.Equal(t, "found and unreadable", fmt.Sprint(len(found.Items), found.Unreadable), "1 1")
}

// fill has alice send bob messages of about that size. Each has its number, and every hundredth a needle.
func fill(t *testing.T, alice *client.Client, count, size int) {
	var containers [][]byte
	for i := range count {
		text := fmt.Sprint(i, " ", strings.Repeat("Some hay. ", size/10))
		if i%100 == 0 {
			text = fmt.Sprint("Needle ", text)
		}
		sealed := must(alice.Seal(t.Context(), client.Letter{To: []string{"bob"}, Payload: []byte(text)}))
		containers = append(containers, sealed[0].Bytes())
	}
	for _, d := range must(alice.Deliver(t.Context(), containers...)) {
		testrig.Must(t, d.Err())
	}
}

func TestASearchGoesOnAcrossBatches(t *testing.T) {
	options := newOffice(t)
	serve(t, server.Options{Home: options.Home})
	alice := connect(t, options, "alice")
	fill(t, alice, 601, 10)
	for _, q := range []postoffice.Query{{}, {Limit: 3}, {Budget: 250}, {Budget: 500}} {
		var numbers []string
		searched := 0
		for more := true; more; {
			found := must(alice.Search(t.Context(), "needle", q))
			for _, hit := range found.Items {
				numbers = append(numbers, strings.Fields(hit.Excerpt)[1])
			}
			more, q.Cursor, searched = found.More, found.Cursor, searched+found.Searched
		}
		testrig.Equal(t, "found", fmt.Sprint(numbers, searched), "[600 500 400 300 200 100 0] 601")
	}
}
