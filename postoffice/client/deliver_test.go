package client_test

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
)

func TestContainersShareRequestsAndEachGetsItsOwnAnswer(t *testing.T) {
	var requests atomic.Int64
	options := meddled(t, func(r *http.Response) error {
		if path := r.Request.URL.Path; path == "/v1/batches" || path == "/v1/envelopes" {
			requests.Add(1)
		}
		return nil
	})
	alice := connect(t, options, "alice")
	var good [][]byte
	for range 4 {
		sealed, err := alice.Seal(t.Context(), client.Letter{To: []string{"bob"}, Payload: []byte("hello")})
		testrig.Must(t, err)
		good = append(good, sealed[0].Bytes())
	}
	forged, cut := bytes.Replace(good[0], []byte("TOPIC:"), []byte("TOPIC:x"), 1), good[0][:len(good[0])-1]
	deliveries, err := alice.Deliver(t.Context(), good[0], forged, good[1], good[0], cut, good[2], good[3])
	testrig.Must(t, err)
	var got []string
	for _, d := range deliveries {
		got = append(got, string(d.Status)+":"+string(d.Code))
	}
	testrig.Equal(t, "answers", strings.Join(got, " "), fmt.Sprintf("ACCEPTED: QUARANTINED:%s ACCEPTED: DUPLICATE: QUARANTINED:%s ACCEPTED: ACCEPTED:", refusal.SignatureInvalid, refusal.NonCanonical))
	testrig.Equal(t, "requests, with one for the container that has no end", requests.Load(), 3)
	page, err := connect(t, options, "bob").Scan(t.Context(), postoffice.Query{})
	testrig.Must(t, err)
	testrig.Equal(t, "messages", len(page.Items), len(good))
	for i, item := range page.Items {
		testrig.Equal(t, "order", item.ID, envelope.HashOf(good[i]))
	}
}
